#include "run/inspector.hpp"

#include <fmt/format.h>

#include "gpubench/cuda/error.hpp"
#include "harness/system/links.hpp"
#include "harness/system/nvml.hpp"
#include "harness/system/sensors.hpp"
#include "run/interrupt.hpp"
#include "run/messages.hpp"

namespace gpubench {

/// A question to a GPU's monitor, which sends it back filled in.
struct Reading {
  Gpu gpu;
  bool first;
  std::string driver_version{};
};

inline void fields(Archive& archive, Reading& reading) { archive(reading.gpu, reading.first, reading.driver_version); }

namespace {

constexpr double kMostNvmlSeconds = 20;
// Schedulers kill a job 30 s after asking it to stop, and the results must be written by then.
constexpr double kMostSecondsOnceStopped = 3;

// It stays until it is dismissed, since without persistence mode the driver shuts down a GPU that nobody holds.
const Role kFinderRole("finder", [](const Channel& supervisor) {
  Machine machine;
  try {
    machine = describe_machine();
  } catch (const CudaError& error) {
    machine = describe_machine({}, "/");
    machine.gpu_problem = explain_no_gpu(error.code(), 0, 0);
  }
  supervisor.send(machine);
  std::ignore = supervisor.receive<bool>();
});

const Role kMonitorRole("monitor", [](const Channel& supervisor) {
  const Nvml nvml;
  std::optional<XidListener> xids;
  while (std::optional<Reading> reading = supervisor.receive<Reading>()) {
    Gpu& gpu = reading->gpu;
    if (reading->first) {
      reading->driver_version = ask_text(nvml.nvmlSystemGetDriverVersion);
      describe_further(gpu, nvml);
      gpu.before = read_error_counters(nvml, gpu);
      xids.emplace(nvml, gpu);
    } else {
      read_after(gpu, nvml);
      if (xids) gpu.xids = xids->heard();
    }
    supervisor.send(*reading);
  }
});

/// Waits for a child's message, or its end. Time for which the whole run was suspended does not use `seconds_left` up.
bool answers(const Child& child, double& seconds_left) {
  constexpr int kMilliseconds = 100;
  for (; seconds_left > 0; seconds_left -= kMilliseconds / 1e3) {
    if (child.channel().has_message(kMilliseconds)) return true;
    if (stop_signal() != 0) seconds_left = std::min(seconds_left, kMostSecondsOnceStopped);
  }
  return child.channel().has_message();
}

}  // namespace

Inspector::Inspector(double timeout_seconds) : timeout_seconds_(timeout_seconds), machine_(describe_machine({}, "/")) {
  monitors_.try_emplace(0, kMonitorRole);  // NVML then starts beside CUDA.
  for (int tries = 0; tries < kTriesToStart; ++tries) {
    double seconds_left = timeout_seconds;
    if (!answers(finder_.emplace(kFinderRole), seconds_left)) {
      machine_.gpu_problem = fmt::format(
          "CUDA did not answer in {} s; see what nvidia-smi says, and leave a stuck GPU out of CUDA_VISIBLE_DEVICES",
          timeout_seconds);
      return;
    }
    if (std::optional<Machine> found = finder_->channel().receive<Machine>()) {
      machine_ = std::move(*found);
      return;
    }
    machine_.gpu_problem = "the process that looks for GPUs " + finder_->await_end().value_or("stopped answering");
  }
}

void Inspector::start_watching(const std::vector<int>& chosen) {
  chosen_ = chosen;
  std::vector<int> all;  // A chosen GPU's links to the others are recorded too.
  for (const Gpu& gpu : machine_.gpus) all.push_back(gpu.index);
  ask_nvml(all, true);
  machine_.pairs = pairs_of(machine_.gpus);
  finder_->channel().hang_up();
  for (const auto& [gpu, monitor] : monitors_) {
    if (std::ranges::count(chosen, gpu) == 0) monitor.channel().hang_up();
  }
}

void Inspector::read_again() try {
  ask_nvml(chosen_, false);
} catch (const LimitReached&) {  // NOLINT(bugprone-empty-catch): the readings are then absent.
}

void Inspector::ask_nvml(const std::vector<int>& gpus, bool first) {
  std::vector<int> open = gpus;
  std::erase_if(open, [&](int gpu) { return machine_.gpus.at(gpu).nvml_hung; });
  double seconds_left = std::min(timeout_seconds_, kMostNvmlSeconds);
  for (int tries = 0; tries < kTriesToStart; ++tries) {
    for (const int gpu : open) {
      monitors_.try_emplace(gpu, kMonitorRole).first->second.channel().send(Reading{machine_.gpus[gpu], first});
    }
    for (const int gpu : std::exchange(open, {})) {
      if (!answers(monitors_.at(gpu), seconds_left)) {
        machine_.gpus[gpu].nvml_hung = true;
      } else if (std::optional<Reading> reading = monitors_.at(gpu).channel().receive<Reading>()) {
        machine_.gpus[gpu] = std::move(reading->gpu);
        if (first) machine_.driver_version = reading->driver_version;
      } else {
        monitors_.erase(gpu);
        open.push_back(gpu);
      }
    }
  }
}

}  // namespace gpubench
