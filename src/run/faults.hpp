#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/machine.hpp"
#include "run/result.hpp"
#include "run/schedule.hpp"

namespace gpubench {

/// The faults of a run, and what they mean for its GPUs and for the cases that are still to come.
class Faults {
 public:
  /// `find_lost` sets the status of any GPU that the driver can no longer reach.
  Faults(Machine& machine, std::function<void()> find_lost) : machine_(&machine), find_lost_(std::move(find_lost)) {}

  /// These GPUs are not used together again. The status of a single GPU records it, and that of any that is lost. A GPU
  /// also counts as failed when it has met a fault with three peers in a row. CUDA's `error` tells a busy GPU from a
  /// failed one.
  void add(const GpuSet& gpus, const std::string& message, cudaError_t error = cudaErrorUnknown);
  /// These GPUs have just worked together.
  void clear_suspicion(const GpuSet& gpus);

  struct Outcome {
    Result::Status status;
    std::string message;
  };

  /// Nothing if the case can run. It fails if its own GPU has failed, and is skipped if it only needs that GPU, so that
  /// no failure is laid to a healthy one.
  [[nodiscard]] std::optional<Outcome> rule_out(const Case& subject) const;

  /// Being busy is no error.
  [[nodiscard]] bool any_error() const;
  [[nodiscard]] bool is_usable(int gpu) const { return machine_->gpus.at(gpu).status == GpuStatus::ok; }

 private:
  struct Fault {
    GpuSet gpus;
    std::string message;
  };

  Machine* machine_;
  std::function<void()> find_lost_;
  std::vector<Fault> faults_;
  std::map<int, std::vector<Fault>> in_a_row_;  // Of each GPU's pairs.
};

}  // namespace gpubench
