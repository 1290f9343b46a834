#pragma once

#include <string>
#include <string_view>

namespace gpubench {

/// A standard stream whose reader may stall, as a pager or a stopped terminal does, without holding up the run.
class Outlet {
 public:
  explicit Outlet(int stream) : stream_(stream) {}

  /// What the reader does not take at once is kept for later.
  void write(std::string_view text);
  /// Waits until the reader has taken all of it.
  void flush() { send(-1); }
  /// The errno of the first write that failed, or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  void send(int most_milliseconds);

  int stream_;
  std::string waiting_;
  int error_ = 0;
};

Outlet& standard_error();

}  // namespace gpubench
