#include "cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "harness/errors.hpp"

namespace gpubench {
namespace fs = std::filesystem;

OutputFile::OutputFile(const std::string& name) : name_(name), path_(name) {
  std::error_code ignored;  // Whatever is wrong shows in the trial write below.
  const fs::file_status status = fs::status(path_, ignored);
  if (fs::is_directory(status)) fail(EISDIR);
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) fail(errno);
  in_place_ = fs::is_other(status) || name.starts_with("/dev/std") || name.starts_with("/dev/fd/");
  if (in_place_) return;
  if (fs::exists(status)) path_ = fs::canonical(path_);  // A link keeps pointing at the results.
  fs::remove(draft("\n"));
}

void OutputFile::save(std::string text) try {
  error_.clear();
  in_place_ ? waiting_.swap(text) : replace(text);
} catch (const UsageError& error) {
  error_ = error.what();
}

void OutputFile::close() const {
  if (!error_.empty()) throw UsageError(error_);
  if (!waiting_.empty()) write_to(path_, waiting_, "a");
}

void OutputFile::replace(std::string_view text) const {
  const fs::path written = draft(text);
  std::error_code error;
  if (exists()) fs::permissions(written, fs::status(path_).permissions(), error);
  fs::rename(written, path_, error);
  if (error) {
    throw UsageError(
        fmt::format("cannot replace {}: {}; the results are in {}", name_, error.message(), written.string()));
  }
}

fs::path OutputFile::draft(std::string_view text) const {
  fs::path draft = path_.parent_path() / fmt::format(".gpubench-{:08x}.part", std::random_device()());
  try {
    write_to(draft, text, "wx");
  } catch (const UsageError&) {
    std::remove(draft.c_str());
    throw;
  }
  return draft;
}

void OutputFile::write_to(const fs::path& path, std::string_view text, const char* mode) const {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) < text.size()) fail(errno);
  if (std::fflush(file.get()) != 0 || (!in_place_ && fsync(fileno(file.get())) != 0)) fail(errno);
}

void OutputFile::fail(int error) const {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw UsageError(fmt::format("cannot write {}: {}; {}", name_, std::strerror(error),
                               full ? "free some space, or choose another --benchmark_out"
                                    : "give --benchmark_out a file in a folder that exists and is writable"));
}

}  // namespace gpubench
