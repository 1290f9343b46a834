#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpubench {

/// A file that is replaced whole or not at all. Devices and pipes are written in place.
class OutputFile {
 public:
  /// Throws UsageError if the file could not be written, and leaves it as it is.
  explicit OutputFile(const std::string& name);

  [[nodiscard]] bool exists() const { return std::filesystem::exists(path_); }
  /// Replaces the file at once, and keeps any error for `close`. A device or pipe, which may block, waits for that.
  void save(std::string text);
  /// Throws UsageError if the text that was saved last could not be written.
  void close() const;

 private:
  [[noreturn]] void fail(int error) const;
  void replace(std::string_view text) const;
  void write_to(const std::filesystem::path& path, std::string_view text, const char* mode) const;
  [[nodiscard]] std::filesystem::path draft(std::string_view text) const;

  std::string name_;
  std::filesystem::path path_;
  bool in_place_ = false;
  std::string waiting_;
  std::string error_;
};

}  // namespace gpubench
