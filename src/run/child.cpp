#include "run/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "host/stopwatch.hpp"
#include "run/interrupt.hpp"
#include "run/outlet.hpp"

namespace gpubench {
namespace {

constexpr std::string_view kChildFlag = "--child";
// A process that is stuck in the driver cannot be killed, and must not keep the run waiting, least of all one that
// has been asked to stop.
double most_seconds_to_end() { return stop_signal() == 0 ? 10 : 1; }

std::map<std::string, void (*)(const Channel&)>& roles() {
  static std::map<std::string, void (*)(const Channel&)> by_name;
  return by_name;
}

void require(bool succeeded, int error) {
  if (succeeded) return;
  throw LimitReached(fmt::format("cannot start a process: {}", tight_limit().value_or(std::strerror(error))));
}

/// A descriptor would take the place of a standard stream that the user has closed.
int past_standard_streams(int descriptor) {
  if (descriptor < 0) return descriptor;
  const Channel first(descriptor);
  return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

}  // namespace

Role::Role(const char* name, void (*play)(const Channel&)) : name(name) { roles()[name] = play; }

bool play_role(int argc, char** argv) {
  if (argc != 4 || argv[1] != kChildFlag || !roles().contains(argv[2])) return false;
  const Channel parent(std::atoi(argv[3]));
  fcntl(parent.socket(), F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, program_invocation_short_name);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // What it prints just before a crash matters most.
  roles()[argv[2]](parent);
  return true;
}

// Many limits can be the cause, such as a control group's, so this tries rather than asks.
std::optional<std::string> tight_limit() {
  constexpr int kFiles = 64;
  constexpr int kThreads = 4;
  std::deque<Channel> files;
  for (int i = 0; i < kFiles; ++i) {
    if (files.emplace_back(open("/", O_PATH | O_CLOEXEC)).socket() < 0) {
      return "the limit on open files is too low; raise it with ulimit -n";
    }
  }
  std::mutex mutex;
  std::vector<std::jthread> threads;
  const std::scoped_lock keeps_them_alive(mutex);
  try {
    for (int i = 0; i < kThreads; ++i) threads.emplace_back([&] { const std::scoped_lock lock(mutex); });
  } catch (const std::system_error&) {
    return "the limit on threads is too low; raise it with ulimit -u, or the container's limit on processes";
  }
  return std::nullopt;
}

Child::Child(const Role& role, const std::optional<std::string>& visible_gpus) {
  std::array<int, 2> sockets{};
  const int made = socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data());
  require(made == 0, errno);
  channel_.emplace(past_standard_streams(sockets[0]));
  const Channel childs_end(past_standard_streams(sockets[1]));
  printed_.emplace(past_standard_streams(memfd_create("printed", 0)));
  const int why_not = errno;
  require(channel_->socket() >= 0 && childs_end.socket() >= 0 && printed_->socket() >= 0, why_not);

  std::array<std::string, 4> words{program_invocation_name, std::string(kChildFlag), role.name,
                                   std::to_string(childs_end.socket())};
  const std::array<char*, 5> argv{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  const std::string variable = "CUDA_VISIBLE_DEVICES=";
  std::string visible = variable + visible_gpus.value_or("");
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!visible_gpus || !std::string_view(*entry).starts_with(variable)) environment.push_back(*entry);
  }
  if (visible_gpus) environment.push_back(visible.data());
  environment.push_back(nullptr);

  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stop_signals, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &stop_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&files, printed_->socket(), stream);
  fcntl(childs_end.socket(), F_SETFD, 0);
  const int error = posix_spawn(&pid_, "/proc/self/exe", &files, &attributes, argv.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  require(error == 0, error);
}

Child::~Child() {
  if (!ending_) kill(pid_, SIGKILL);
  await_end();
  std::ifstream printed(fmt::format("/proc/self/fd/{}", printed_->socket()));
  standard_error().write(std::string(std::istreambuf_iterator<char>(printed), {}));
}

std::optional<std::string> Child::await_end() {
  for (const Stopwatch waiting; !ending_ && waiting.seconds() < most_seconds_to_end();) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    } else if (WIFSIGNALED(status)) {
      ending_ = fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    } else {
      ending_ = fmt::format("exited with code {}", WEXITSTATUS(status));
    }
  }
  return ending_;
}

}  // namespace gpubench
