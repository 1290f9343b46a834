#include "run/faults.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace gpubench {
namespace {

void record_fault(Gpu& gpu, const std::string& problem, cudaError_t error) {
  if (gpu.status != GpuStatus::ok) return;
  gpu.status = GpuStatus::busy;
  if (error == cudaErrorDevicesUnavailable && gpu.exclusive) {  // A GPU that needs a reset gives this error too.
    gpu.problem = "another process holds it in exclusive mode";
  } else if (error == cudaErrorMemoryAllocation) {
    gpu.problem = "too little of its memory is free for a CUDA context";
  } else {
    gpu.status = GpuStatus::failed;
    gpu.problem = problem;
  }
}

}  // namespace

void Faults::add(const GpuSet& gpus, const std::string& message, cudaError_t error) {
  // With two, a healthy GPU would be blamed for two sick peers.
  constexpr std::size_t kPeers = 3;
  faults_.push_back({gpus, message});
  find_lost_();
  for (const int index : gpus) {
    Gpu& gpu = machine_->gpus.at(index);
    if (gpu.status == GpuStatus::lost) gpu.problem = message;
    if (gpus.size() == 1) record_fault(gpu, message, error);
  }
  if (gpus.size() != 2) return;
  const auto is_explained = [&](const Fault& fault) {
    return !std::ranges::all_of(fault.gpus, [&](int gpu) { return is_usable(gpu); });
  };
  for (const int index : gpus) {
    std::vector<Fault>& own = in_a_row_[index];
    own.push_back(faults_.back());
    std::erase_if(own, is_explained);
    if (own.size() >= kPeers) record_fault(machine_->gpus.at(index), own.front().message, error);
  }
}

void Faults::clear_suspicion(const GpuSet& gpus) {
  if (gpus.size() < 2) return;
  for (const int gpu : gpus) in_a_row_.erase(gpu);
}

bool Faults::any_error() const {
  return std::ranges::any_of(
      faults_, [&](const Fault& fault) { return machine_->gpus.at(*fault.gpus.begin()).status != GpuStatus::busy; });
}

std::optional<Faults::Outcome> Faults::rule_out(const Case& subject) const {
  using Status = Result::Status;
  for (const int index : subject.gpus) {
    if (is_usable(index)) continue;
    const Gpu& gpu = machine_->gpus.at(index);
    if (gpu.status == GpuStatus::busy)
      return {{Status::skipped, fmt::format("GPU {} is busy: {}", index, gpu.problem)}};
    const bool is_own = find_axis(subject.point, kGpuAxis.name) == static_cast<std::size_t>(index);
    return {{is_own ? Status::failed : Status::skipped, fmt::format("GPU {} had failed: {}", index, gpu.problem)}};
  }
  const GpuSet needed(subject.gpus.begin(), subject.gpus.end());
  for (const Fault& fault : faults_) {
    if (!std::ranges::includes(needed, fault.gpus)) continue;
    return {
        {Status::skipped, fmt::format("GPUs {} had failed together: {}", fmt::join(fault.gpus, ", "), fault.message)}};
  }
  return std::nullopt;
}

}  // namespace gpubench
