// The calls of the CUDA runtime that depend on which GPU is meant. The linker's --wrap sends the program's calls here.
// All others reach the real card unchanged.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "rig/node.hpp"

// CUDA's headers give some names a suffix, so each is expanded before it is pasted. CMake finds the names by "WRAP(".
#define PASTE(a, b) a##b
#define REAL(name) PASTE(__real_, name)
#define WRAP(name, ...)                                     \
  extern "C" cudaError_t PASTE(__real_, name)(__VA_ARGS__); \
  extern "C" cudaError_t PASTE(__wrap_, name)(__VA_ARGS__)

extern "C" cudaError_t __real_cudaGetLastError();

namespace gpubench::rig {
namespace {

using Addresses = std::vector<std::uintptr_t>;

thread_local int current_ordinal = 0;
thread_local cudaError_t last_error = cudaSuccess;

Node& node() { return Node::get(); }

cudaError_t remember(cudaError_t error) {
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

/// Runs `call(gpu)` for the GPU of that ordinal, which gets a context.
template <class Call>
cudaError_t on(int ordinal, Call call) {
  const std::optional<int> gpu = node().at(ordinal);
  cudaError_t error = gpu ? node().sticky_error() : cudaErrorInvalidDevice;
  if (error == cudaSuccess) error = node().start(*gpu);
  return remember(error == cudaSuccess ? call(*gpu) : error);
}

template <class Call>
cudaError_t on_current(Call call) {
  return on(current_ordinal, call);
}

/// For a call that needs no context of its own, and fails once CUDA has ended.
template <class Call>
cudaError_t unless_ended(Call call) {
  const cudaError_t error = node().sticky_error();
  return remember(error == cudaSuccess ? call() : error);
}

template <class Call>
cudaError_t copy(const void* to, const void* from, cudaStream_t stream, Call call) {
  return on_current([&](int gpu) {
    const std::array addresses{reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from)};
    const cudaError_t error = node().operate(node().owner(stream, gpu), addresses, false);
    return error == cudaSuccess ? call() : error;
  });
}

/// Every word of a kernel's arguments, since any may be an address. Their sizes are known from CUDA 12.4.
Addresses words_of([[maybe_unused]] const void* kernel, [[maybe_unused]] void** arguments) {
  Addresses words;
#if CUDART_VERSION >= 12040
  thread_local std::map<const void*, std::vector<std::size_t>> known;
  const auto [entry, is_new] = known.try_emplace(kernel);
  std::vector<std::size_t>& sizes = entry->second;
  if (is_new) {
    for (std::size_t offset = 0, size = 0; cudaFuncGetParamInfo(kernel, sizes.size(), &offset, &size) == cudaSuccess;) {
      sizes.push_back(size);
    }
    __real_cudaGetLastError();
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t count = sizes[i] / sizeof(std::uintptr_t);
    words.resize(words.size() + count);
    std::copy_n(static_cast<const std::uintptr_t*>(arguments[i]), count, words.end() - count);
  }
  // A small 32-bit field can look like an address, if the padding after it holds the top half of an old one.
  std::erase_if(words, [](std::uintptr_t word) { return static_cast<std::uint32_t>(word) < 256; });
#endif
  return words;
}

template <class Call>
cudaError_t launch(const void* kernel, void** arguments, cudaStream_t stream, Call call) {
  return on_current([&](int gpu) {
    if (node().owner(stream, gpu) != gpu) {
      return node().refuse("a kernel was launched into another GPU's stream", cudaErrorInvalidResourceHandle);
    }
    const cudaError_t error = node().operate(gpu, words_of(kernel, arguments), true);
    return error == cudaSuccess ? call() : error;
  });
}

template <class Handle, class Call>
cudaError_t create(Handle* handle, Call call) {
  return on_current([&](int gpu) {
    const cudaError_t error = call();
    if (error == cudaSuccess) node().own(*handle, gpu);
    return error;
  });
}

cudaError_t switch_access(int peer_ordinal, bool enable) {
  return on_current([&](int gpu) {
    return on(peer_ordinal, [&](int peer) {
      if (peer == gpu || !node().have_peer_access()) return node().refuse("no such peer", cudaErrorInvalidDevice);
      if (node().switch_access(gpu, peer, enable)) return cudaSuccess;
      return node().refuse("peer access was switched to what it was",
                           enable ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled);
    });
  });
}

}  // namespace

WRAP(cudaGetLastError) {
  const cudaError_t real = REAL(cudaGetLastError)();
  const cudaError_t own = std::exchange(last_error, node().sticky_error());
  return own == cudaSuccess ? real : own;
}

WRAP(cudaGetDeviceCount, int* count) {
  if (node().sees_wedged_gpu()) return cudaErrorUnknown;
  const int visible = node().visible();
  const cudaError_t error = REAL(cudaGetDeviceCount)(count);
  if (error == cudaSuccess) *count = visible;
  return error;
}

WRAP(cudaGetDevice, int* ordinal) {
  *ordinal = current_ordinal;
  return cudaSuccess;
}

WRAP(cudaSetDevice, int ordinal) {
  return on(ordinal, [&](int) {
    current_ordinal = ordinal;
    return REAL(cudaSetDevice)(0);
  });
}

WRAP(cudaGetDeviceProperties, cudaDeviceProp* card, int ordinal) {
  const std::optional<int> gpu = node().at(ordinal);
  if (!gpu) return remember(cudaErrorInvalidDevice);
  const cudaError_t error = REAL(cudaGetDeviceProperties)(card, 0);
  card->uuid = Node::uuid(*gpu);
  card->pciDomainID = card->pciDeviceID = 0;
  card->pciBusID = Node::kFirstBus + *gpu;
  card->totalGlobalMem /= node().size();
  return error;
}

WRAP(cudaDeviceGetAttribute, int* value, cudaDeviceAttr attribute, int ordinal) {
  const std::optional<int> gpu = node().at(ordinal);
  if (!gpu) return remember(cudaErrorInvalidDevice);
  const cudaError_t error = REAL(cudaDeviceGetAttribute)(value, attribute, 0);
  if (attribute == cudaDevAttrComputeMode && node().is_busy(*gpu)) *value = cudaComputeModeExclusiveProcess;
  return error;
}

WRAP(cudaDeviceCanAccessPeer, int* can, int ordinal, int peer) {
  *can = ordinal != peer && node().have_peer_access() ? 1 : 0;
  return remember(node().at(ordinal) && node().at(peer) ? cudaSuccess : cudaErrorInvalidDevice);
}

WRAP(cudaDeviceEnablePeerAccess, int peer, unsigned /*flags*/) { return switch_access(peer, true); }

WRAP(cudaDeviceDisablePeerAccess, int peer) { return switch_access(peer, false); }

// Each GPU has an equal share of the card, less what all the contexts take.
WRAP(cudaMemGetInfo, std::size_t* free, std::size_t* total) {
  return on_current([&](int gpu) {
    const cudaError_t error = REAL(cudaMemGetInfo)(free, total);
    *total /= node().size();
    *free = std::min(*free, *total - std::min(*total, node().memory_in_use(gpu) + (std::size_t{1} << 30)));
    return error;
  });
}

WRAP(cudaMalloc, void** address, std::size_t bytes) {
  return on_current([&](int gpu) {
    std::size_t free = 0;
    std::size_t total = 0;
    if (__wrap_cudaMemGetInfo(&free, &total) == cudaSuccess && bytes > free) return cudaErrorMemoryAllocation;
    const cudaError_t error = REAL(cudaMalloc)(address, bytes);
    if (error == cudaSuccess) node().add_memory(*address, bytes, gpu);
    return error;
  });
}

WRAP(cudaFree, void* address) {
  if (node().leaks()) return cudaSuccess;
  node().remove_memory(address);
  return REAL(cudaFree)(address);
}

WRAP(cudaMemPoolCreate, cudaMemPool_t* pool, const cudaMemPoolProps* wanted) {
  cudaMemPoolProps real = *wanted;
  real.location.id = 0;
  return on(wanted->location.id, [&](int) { return REAL(cudaMemPoolCreate)(pool, &real); });
}

WRAP(cudaHostAlloc, void** address, std::size_t bytes, unsigned flags) {
  return on_current([&](int gpu) {
    node().log(fmt::format("pin {} {}", gpu, bytes));
    return REAL(cudaHostAlloc)(address, bytes, flags);
  });
}

WRAP(cudaHostRegister, void* address, std::size_t bytes, unsigned flags) {
  return on_current([&](int gpu) {
    node().log(fmt::format("pin {} {}", gpu, bytes));
    return REAL(cudaHostRegister)(address, bytes, flags);
  });
}

WRAP(cudaFreeHost, void* address) {
  node().log("unpin");
  return REAL(cudaFreeHost)(address);
}

WRAP(cudaHostUnregister, void* address) {
  node().log("unpin");
  return REAL(cudaHostUnregister)(address);
}

WRAP(cudaStreamCreateWithFlags, cudaStream_t* stream, unsigned flags) {
  return create(stream, [&] { return REAL(cudaStreamCreateWithFlags)(stream, flags); });
}

WRAP(cudaStreamCreateWithPriority, cudaStream_t* stream, unsigned flags, int priority) {
  return create(stream, [&] { return REAL(cudaStreamCreateWithPriority)(stream, flags, priority); });
}

WRAP(cudaEventCreateWithFlags, cudaEvent_t* event, unsigned flags) {
  return create(event, [&] { return REAL(cudaEventCreateWithFlags)(event, flags); });
}

WRAP(cudaEventRecord, cudaEvent_t event, cudaStream_t stream) {
  return on_current([&](int gpu) {
    if (node().owner(event, gpu) == node().owner(stream, gpu)) return REAL(cudaEventRecord)(event, stream);
    return node().refuse("an event was recorded in another GPU's stream", cudaErrorInvalidResourceHandle);
  });
}

WRAP(cudaEventElapsedTime, float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return unless_ended([&] {
    if (node().owner(start, -1) == node().owner(stop, -1)) return REAL(cudaEventElapsedTime)(milliseconds, start, stop);
    return node().refuse("the events of two GPUs were compared", cudaErrorInvalidResourceHandle);
  });
}

WRAP(cudaEventSynchronize, cudaEvent_t event) {
  return unless_ended([&] { return REAL(cudaEventSynchronize)(event); });
}

WRAP(cudaStreamSynchronize, cudaStream_t stream) {
  return unless_ended([&] { return REAL(cudaStreamSynchronize)(stream); });
}

WRAP(cudaStreamQuery, cudaStream_t stream) {
  return unless_ended([&] { return REAL(cudaStreamQuery)(stream); });
}

WRAP(cudaDeviceSynchronize) {
  return on_current([](int) { return REAL(cudaDeviceSynchronize)(); });
}

WRAP(cudaMemcpyAsync, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(to, from, stream, [&] { return REAL(cudaMemcpyAsync)(to, from, bytes, kind, stream); });
}

WRAP(cudaMemsetAsync, void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return copy(to, to, stream, [&] { return REAL(cudaMemsetAsync)(to, value, bytes, stream); });
}

WRAP(cudaLaunchKernelExC, const cudaLaunchConfig_t* shape, const void* kernel, void** arguments) {
  return launch(kernel, arguments, shape->stream, [&] { return REAL(cudaLaunchKernelExC)(shape, kernel, arguments); });
}

// <<<...>>> calls the first before CUDA 13, and the second since.
WRAP(cudaLaunchKernel, const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared,
     cudaStream_t stream) {
  return launch(kernel, arguments, stream,
                [&] { return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream); });
}

#if CUDART_VERSION >= 13000
WRAP(__cudaLaunchKernel, cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared,
     cudaStream_t stream) {
  return launch(kernel, arguments, stream,
                [&] { return REAL(__cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream); });
}
#endif

}  // namespace gpubench::rig
