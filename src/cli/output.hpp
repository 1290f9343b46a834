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
  /// Throws UsageError.
  void write(std::string_view text) const;
  /// Saves what a later `write` will replace. It leaves devices and pipes alone, and any error to that `write`.
  void write_for_now(std::string_view text) const;

 private:
  [[noreturn]] void fail(int error) const;
  void write_to(const std::filesystem::path& path, std::string_view text, const char* mode) const;
  [[nodiscard]] std::filesystem::path draft(std::string_view text) const;

  std::string name_;
  std::filesystem::path path_;
  bool in_place_ = false;
};

/// Standard output, flushed at every write. The first error stops the run, and is kept.
class StandardOutput {
 public:
  void write(std::string_view text);
  /// Throws UsageError.
  void check() const;

 private:
  int error_ = 0;
};

}  // namespace gpubench
