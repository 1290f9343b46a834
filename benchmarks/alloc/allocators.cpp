#include <cstdint>
#include <limits>

#include "experiments.hpp"
#include "gpubench/cuda/pinned_buffer.hpp"

namespace gpubench {
namespace {

using Pool = std::unique_ptr<CUmemPoolHandle_st, Destroyer<cudaMemPoolDestroy>>;

const Counter kAllocSeconds{"alloc_seconds", Unit::seconds, "allocate", "The time to allocate"};
const Counter kFreeSeconds{"free_seconds", Unit::seconds, "free", "The time to free"};

void* address(const PinnedBuffer& buffer) { return buffer.data(); }
void* address(const auto& owner) { return owner.get(); }

/// The GPU writes the first and last byte, and reads them back.
void prove_usable(const Trial& trial, void* memory, std::size_t bytes) {
  for (const std::size_t offset : {std::size_t{0}, bytes - 1}) {
    auto* const place = static_cast<std::uint8_t*>(memory) + offset;
    const auto wanted = static_cast<std::uint8_t>(pattern_at(offset));
    std::uint8_t found = 0;
    check(cudaMemsetAsync(place, wanted, 1, trial.stream()));
    memcpy_async(&found, place, 1, trial.stream());
    check(cudaStreamSynchronize(trial.stream()));
    if (found != wanted) throw WrongData("in new memory at offset " + std::to_string(offset));
  }
}

/// The GPU's free memory would not tell, since other programs move it too.
bool is_still_allocated(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type != cudaMemoryTypeUnregistered;
}

/// A job calls `allocate` and then lets go of the owner that it returned. The first of each repetition is checked.
template <class Allocate>
void cycles(Trial& trial, Memory memory, const Allocate& allocate,
            const std::function<bool(const void* freed)>& has_leaked = is_still_allocated) {
  const std::size_t bytes = trial.axis("bytes");
  trial.need_room(memory, bytes);
  bool first = true;
  trial.measure_self_timed({}, [&](std::size_t) {
    std::optional<decltype(allocate(bytes))> owner;
    const double alloc_seconds = seconds_of([&] { owner.emplace(allocate(bytes)); });
    void* const allocated = address(*owner);
    if (first) prove_usable(trial, allocated, bytes);
    const double free_seconds = seconds_of([&] { owner.reset(); });
    if (std::exchange(first, false) && has_leaked(allocated)) {
      throw std::runtime_error("leak: CUDA still holds the memory after the free");
    }
    trial.tally(kAllocSeconds.name, alloc_seconds);
    trial.tally(kFreeSeconds.name, free_seconds);
    return alloc_seconds + free_seconds;
  });
}

void device_malloc(Trial& trial) {
  cycles(trial, Memory::device, [&](std::size_t bytes) {
    trial.freed(bytes);
    return make_device_array<std::byte>(bytes);
  });
}

/// A pool of its own behaves as the device's default one, which is left as it was. The free includes a synchronisation,
/// since that is when a pool gives back what it may not keep.
template <std::uint64_t KeptBytes>
void from_pool(Trial& trial) {
  if (device_attribute(cudaDevAttrMemoryPoolsSupported) == 0) throw Skip("this GPU has no stream-ordered allocator");
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, trial.gpu().ordinal}};
  cudaMemPool_t created = nullptr;
  check(cudaMemPoolCreate(&created, &properties));
  const Pool pool(created);
  std::uint64_t threshold = KeptBytes;
  check(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &threshold));

  const auto release = [stream = trial.stream()](void* memory) {
    cudaFreeAsync(memory, stream);
    cudaStreamSynchronize(stream);
  };
  const auto allocate = [&](std::size_t bytes) {
    if (KeptBytes == 0) trial.freed(bytes);
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, bytes, created, trial.stream()));
    return std::unique_ptr<void, decltype(release)>(memory, release);
  };
  // CUDA may not be asked about an address that a pool has taken back.
  cycles(trial, Memory::device, allocate, [&](const void*) {
    std::uint64_t held = 0;
    check(cudaMemPoolGetAttribute(created, cudaMemPoolAttrUsedMemCurrent, &held));
    return held > 0;
  });
  check(cudaGetLastError());
}

void host_alloc(Trial& trial) {
  cycles(trial, Memory::host_alloc, [](std::size_t bytes) { return make_host_alloc_array<std::byte>(bytes); });
}

void huge_pages(Trial& trial) {
  cycles(trial, Memory::pinned, [](std::size_t bytes) { return PinnedBuffer(bytes); });
}

const Register kDevice({.name = "Alloc/device",
                        .question = "How long does it take to allocate device memory and free it?",
                        .resource = Resource::host,
                        .figure = kRealTime,
                        .methods = {{"malloc", device_malloc, "the plain allocator", "cudaMalloc"},
                                    {"async", from_pool<0>,
                                     "a pool that gives memory back at each synchronisation, as the default one does",
                                     "cudaMallocAsync"},
                                    {"async_kept", from_pool<std::numeric_limits<std::uint64_t>::max()>,
                                     "a pool whose release threshold is raised, so that it keeps its memory",
                                     "cudaMallocAsync, threshold raised"}},
                        .counters = {kAllocSeconds, kFreeSeconds},
                        .sweep = over(kBytes, {4 * KiB, MiB, 64 * MiB, GiB})});

const Register kPinned({.name = "Alloc/pinned",
                        .question = "How long does it take to allocate pinned host memory and free it?",
                        .resource = Resource::host,
                        .figure = kRealTime,
                        .methods = {{"host_alloc", host_alloc, "CUDA's own pinned memory", "cudaHostAlloc"},
                                    {"huge_pages", huge_pages, "huge pages, touched by several threads and then pinned",
                                     "gpubench::PinnedBuffer"}},
                        .counters = {kAllocSeconds, kFreeSeconds},
                        .sweep = over(kBytes, {4 * MiB, 128 * MiB})});

}  // namespace
}  // namespace gpubench
