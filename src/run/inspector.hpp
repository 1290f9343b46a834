#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/system/machine.hpp"
#include "run/child.hpp"

namespace gpubench {

/// What the supervisor knows of the machine. Any call to the driver may block for ever on a GPU that is stuck, so child
/// processes make them all, within a deadline. Each GPU has its own for NVML, so one that hangs costs the others
/// nothing.
class Inspector {
 public:
  /// Finds the GPUs. Throws LimitReached.
  explicit Inspector(double timeout_seconds);

  Machine& machine() { return machine_; }

  /// Adds what NVML tells, and starts to watch the chosen GPUs. Throws LimitReached.
  void start_watching(const std::vector<int>& chosen);
  /// Reads their error counters and Xid events as the later ones, and notes each GPU that has been lost.
  void read_again();

 private:
  void ask_nvml(const std::vector<int>& gpus, bool first);

  double timeout_seconds_;
  Machine machine_;
  std::vector<int> chosen_;
  std::optional<Child> finder_;
  std::map<int, Child> monitors_;
};

}  // namespace gpubench
