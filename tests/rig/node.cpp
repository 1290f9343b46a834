#include "rig/node.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

extern "C" cudaError_t __real_cudaGetDeviceCount(int* count);

namespace gpubench::rig {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

std::string setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

/// The GPUs that CUDA_VISIBLE_DEVICES names, by number or by UUID. Both end in the number's one digit.
std::vector<int> named_gpus(int size) {
  std::vector<int> gpus;
  std::istringstream names(setting(kVisible, "0,1,2,3,4,5,6,7"));
  for (std::string name; std::getline(names, name, ',') && !name.empty() && name.back() - '0' < size;) {
    gpus.push_back(name.back() - '0');
  }
  return gpus;
}

/// The driver reads its variables once, and must not see names that only the rig knows.
void start_the_driver() {
  const std::string named = setting(kVisible, "");
  setenv(kVisible, setting("GPUBENCH_RIG_CARD", "0").c_str(), 1);
  int count = 0;
  __real_cudaGetDeviceCount(&count);
  named.empty() ? unsetenv(kVisible) : setenv(kVisible, named.c_str(), 1);
}

}  // namespace

Node& Node::get() {
  static Node& node = *new Node;  // Never destroyed, since other static objects free their memory at exit.
  return node;
}

Node::Node()
    : size_(std::stoi(setting("GPUBENCH_RIG_GPUS", "8"))),
      peers_(setting("GPUBENCH_RIG_PEERS", "1") == "1"),
      folder_(setting("GPUBENCH_RIG_FOLDER", "")),
      visible_(named_gpus(size_)) {
  std::istringstream(setting("GPUBENCH_RIG_FAULT", "")) >> fault_.kind >> fault_.gpu >> fault_.operations_left;
  std::erase_if(visible_, [&](int gpu) { return !folder_.empty() && std::filesystem::exists(file("lost", gpu)); });
  start_the_driver();
}

std::optional<int> Node::at(int ordinal) const {
  if (ordinal < 0 || ordinal >= visible()) return std::nullopt;
  return visible_[ordinal];
}

cudaUUID_t Node::uuid(int gpu) {
  cudaUUID_t uuid{};
  uuid.bytes[sizeof(uuid.bytes) - 1] = static_cast<char>(gpu);
  return uuid;
}

cudaError_t Node::start(int gpu) {
  const std::scoped_lock lock(mutex_);
  if (started_.contains(gpu)) return cudaSuccess;
  if (is_busy(gpu)) return cudaErrorDevicesUnavailable;
  // The lock lasts as long as the process, as a context does.
  if (!folder_.empty() && flock(creat(file("context", gpu).c_str(), 0600), LOCK_EX | LOCK_NB) != 0) {
    log(fmt::format("shared {}", gpu));
  }
  started_.insert(gpu);
  log(fmt::format("context {}", gpu));
  return cudaSuccess;
}

bool Node::sees_wedged_gpu() const {
  return std::ranges::any_of(visible_, [&](int gpu) { return std::filesystem::exists(file("wedged", gpu)); });
}

cudaError_t Node::sticky_error() const {
  const std::scoped_lock lock(mutex_);
  return sticky_error_;
}

cudaError_t Node::operate(int gpu, std::span<const std::uintptr_t> addresses, bool is_kernel) {
  std::unique_lock lock(mutex_);
  bool uses_faulty_gpu = gpu == fault_.gpu;
  for (const std::uintptr_t address : addresses) {
    const int other = holder(address).value_or(gpu);
    uses_faulty_gpu |= other == fault_.gpu;
    if (is_kernel && other != gpu && !access_.contains({gpu, other})) {
      return sticky_error_ =
                 refuse(fmt::format("a kernel on GPU {} used the memory of GPU {} without access", gpu, other),
                        cudaErrorIllegalAddress);
    }
  }
  if (!uses_faulty_gpu || leaks() || fault_.operations_left-- > 0) return cudaSuccess;

  log(fmt::format("fault {}", fault_.gpu));
  if (fault_.kind == "hang") {
    lock.unlock();
    while (true) pause();
  }
  if (!folder_.empty()) std::ofstream(file(fault_.kind, fault_.gpu)).flush();
  return sticky_error_ = fault_.kind == "lost" ? cudaErrorLaunchFailure : cudaErrorECCUncorrectable;
}

void Node::own(const void* handle, int gpu) {
  const std::scoped_lock lock(mutex_);
  owners_[handle] = gpu;
}

int Node::owner(const void* handle, int otherwise) const {
  const std::scoped_lock lock(mutex_);
  return owners_.contains(handle) ? owners_.at(handle) : otherwise;
}

void Node::add_memory(const void* address, std::size_t bytes, int gpu) {
  const std::scoped_lock lock(mutex_);
  memory_[reinterpret_cast<std::uintptr_t>(address)] = {bytes, gpu};
}

void Node::remove_memory(const void* address) {
  const std::scoped_lock lock(mutex_);
  memory_.erase(reinterpret_cast<std::uintptr_t>(address));
}

std::size_t Node::memory_in_use(int gpu) const {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const auto& [address, block] : memory_) bytes += block.second == gpu ? block.first : 0;
  return bytes;
}

bool Node::switch_access(int gpu, int peer, bool on) {
  const std::scoped_lock lock(mutex_);
  log(fmt::format("{} {} {}", on ? "enable" : "disable", gpu, peer));
  return on ? access_.emplace(gpu, peer).second : access_.erase({gpu, peer}) == 1;
}

cudaError_t Node::refuse(const std::string& rule, cudaError_t error) const {
  log("broken " + rule);
  return error;
}

void Node::log(const std::string& event) const {
  if (!folder_.empty()) std::ofstream(folder_ / "log", std::ios::app) << fmt::format("{} {}\n", getpid(), event);
}

std::optional<int> Node::holder(std::uintptr_t address) const {
  auto block = memory_.upper_bound(address);
  if (block == memory_.begin()) return std::nullopt;
  const auto [bytes, gpu] = (--block)->second;
  return address - block->first < bytes ? std::optional(gpu) : std::nullopt;
}

std::filesystem::path Node::file(const std::string& kind, int gpu) const {
  return folder_ / fmt::format("{}{}", kind, gpu);
}

}  // namespace gpubench::rig
