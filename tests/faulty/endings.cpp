// Cases that end their process, the run or CUDA, or never end, each between two that work.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "gpubench/copy/copy.hpp"
#include "harness/measure/trial.hpp"

namespace gpubench {
namespace {

void works(Trial& trial) {
  trial.measure_self_timed({}, [](std::size_t) { return 1.0; });
}

void hangs(Trial& /*trial*/) {
  while (true) pause();
}

void signals_the_run(Trial& trial) {
  kill(getppid(), static_cast<int>(trial.axis("signal")));
  hangs(trial);
}

void prints_and_dies(Trial& /*trial*/) {
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::printf("into %s\n", std::filesystem::read_symlink(stream).c_str());
  }
  std::raise(SIGKILL);
}

void takes_long(Trial& trial) {
  trial.measure_self_timed({}, [&](std::size_t) {
    for (int step = 0; step < 40; ++step) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      trial.progress("");
    }
    return 2.0;
  });
}

/// Meets a limit on open files, which any user may lower.
void meets_a_limit(Trial& /*trial*/) {
  const rlimit few{16, 16};
  setrlimit(RLIMIT_NOFILE, &few);
  throw std::system_error(EMFILE, std::generic_category());
}

void writes_to_nowhere(Trial& trial) {
  copy(reinterpret_cast<void*>(4 * KiB), trial.memory(Memory::device, KiB), KiB, trial.stream());
  check(cudaStreamSynchronize(trial.stream()));
}

Experiment around(const std::string& name, Scope scope, std::vector<Method> methods, Sweep sweep = {}) {
  methods.insert(methods.begin(), {"before", works});
  methods.push_back({"after", works});
  return {.name = name,
          .resource = scope == Scope::host ? Resource::host : Resource::memory,
          .scope = scope,
          .figure = kRealTime,
          .methods = std::move(methods),
          .rivals = false,
          .sweep = std::move(sweep)};
}

const Register kSignals(around("H2H/signals", Scope::host, {{"stops", signals_the_run}}, over({"signal"}, {SIGINT})));
const Register kEndings(around("H2H/endings", Scope::host,
                               {{"hangs", hangs},
                                {"killed", [](Trial&) { std::raise(SIGKILL); }},
                                {"exits", [](Trial&) { std::_Exit(7); }},
                                {"meets_a_limit", meets_a_limit},
                                {"prints", prints_and_dies}}));
const Register kLong({.name = "H2H/long",
                      .resource = Resource::host,
                      .scope = Scope::host,
                      .figure = kRealTime,
                      .methods = {{"takes_long", takes_long}},
                      .repeats = false});
const Register kSticky(around("D2D/sticky", Scope::gpu, {{"writes_to_nowhere", writes_to_nowhere}}));

void plain_crash(benchmark::State& /*state*/) { std::raise(SIGKILL); }
BENCHMARK(plain_crash);

}  // namespace
}  // namespace gpubench
