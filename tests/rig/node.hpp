#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

// The rig: several logical GPUs on one real card. docs/contributing.md describes its settings and its log.
namespace gpubench::rig {

/// What the logical GPUs of one process hold. A GPU's number is its place in the whole node, and its ordinal is its
/// place among those that the process sees. Safe for any thread.
class Node {
 public:
  static constexpr int kMostGpus = 8;
  static constexpr int kFirstBus = 0x10;  // GPU 0's, on PCI.

  /// The first call starts CUDA.
  static Node& get();

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int visible() const { return static_cast<int>(visible_.size()); }
  [[nodiscard]] std::optional<int> at(int ordinal) const;
  [[nodiscard]] static cudaUUID_t uuid(int gpu);
  [[nodiscard]] bool have_peer_access() const { return peers_; }

  [[nodiscard]] bool is_busy(int gpu) const { return fault_.kind == "busy" && fault_.gpu == gpu; }
  [[nodiscard]] bool leaks() const { return fault_.kind == "leak"; }
  /// Whether this process sees a GPU whose fault keeps CUDA from starting.
  [[nodiscard]] bool sees_wedged_gpu() const;

  /// Makes the GPU's context, unless it is busy.
  cudaError_t start(int gpu);
  /// The error that has ended CUDA for this process, if any.
  [[nodiscard]] cudaError_t sticky_error() const;
  /// Counts a launch or copy on `gpu` that uses these addresses, and brings on the injected fault when it is due.
  cudaError_t operate(int gpu, std::span<const std::uintptr_t> addresses, bool is_kernel);

  /// For streams and events.
  void own(const void* handle, int gpu);
  [[nodiscard]] int owner(const void* handle, int otherwise) const;

  void add_memory(const void* address, std::size_t bytes, int gpu);
  void remove_memory(const void* address);
  [[nodiscard]] std::size_t memory_in_use(int gpu) const;

  /// False if it already was that way.
  bool switch_access(int gpu, int peer, bool on);

  /// Logs the broken rule and returns what CUDA would.
  cudaError_t refuse(const std::string& rule, cudaError_t error) const;
  void log(const std::string& event) const;

 private:
  struct Fault {
    std::string kind;
    int gpu = -1;
    long operations_left = 0;
  };

  Node();
  [[nodiscard]] std::optional<int> holder(std::uintptr_t address) const;
  [[nodiscard]] std::filesystem::path file(const std::string& kind, int gpu) const;

  int size_;
  bool peers_;
  std::filesystem::path folder_;
  std::vector<int> visible_;

  mutable std::mutex mutex_;
  Fault fault_;
  cudaError_t sticky_error_ = cudaSuccess;
  std::set<int> started_;
  std::map<const void*, int> owners_;
  std::map<std::uintptr_t, std::pair<std::size_t, int>> memory_;  // Size and GPU, by address.
  std::set<std::pair<int, int>> access_;
};

}  // namespace gpubench::rig
