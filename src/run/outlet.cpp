#include "run/outlet.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "run/channel.hpp"

namespace gpubench {

void Outlet::write(std::string_view text) {
  waiting_ += text;
  send(0);
}

// A pipe that is ready takes PIPE_BUF bytes without blocking. A terminal may have less room, so it is opened again as
// non-blocking: that flag on the stream itself would reach every program that shares it.
void Outlet::send(int most_milliseconds) {
  const std::string path = fmt::format("/proc/self/fd/{}", stream_);
  const Channel terminal(isatty(stream_) != 0 ? open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY) : -1);
  pollfd out{terminal.socket() >= 0 ? terminal.socket() : stream_, POLLOUT, 0};
  std::string_view left = waiting_;
  while (error_ == 0 && !left.empty() && poll(&out, 1, most_milliseconds) != 0) {
    const ssize_t sent = ::write(out.fd, left.data(), std::min<std::size_t>(left.size(), PIPE_BUF));
    if (sent >= 0) {
      left.remove_prefix(sent);
    } else if (errno != EAGAIN) {
      error_ = errno;
    } else if (most_milliseconds == 0) {
      break;
    }
  }
  waiting_.erase(0, waiting_.size() - left.size());
}

Outlet& standard_error() {
  static Outlet outlet(STDERR_FILENO);
  return outlet;
}

}  // namespace gpubench
