#include "cuda/address_map.hpp"

#include <algorithm>
#include <array>

#include "cuda/driver.hpp"

namespace gpubench::detail {
namespace {

// Beyond this many, keeping them in order would cost more than asking again.
constexpr std::size_t kMostKnown = 4096;

}  // namespace

AddressMap::Kind AddressMap::look_up(std::uintptr_t address, std::size_t bytes, bool ask) {
  Mapping part = find(address, ask);
  const Kind kind = part.kind;
  if (kind == Kind::pinned) last_pinned_ = part;
  if (kind != Kind::pinned && kind != Kind::device) return kind;
  while (bytes > part.end - address) {
    // The copy engine takes no range that spans two pinned allocations.
    if (kind == Kind::pinned && part.ends_allocation) return Kind::pageable;
    part = find(part.end, true);
    if (part.kind != kind) return Kind::unusable;
  }
  return kind;
}

AddressMap::Mapping AddressMap::find(std::uintptr_t address, bool ask) {
  // Unlike std::upper_bound, this has no branches to mispredict.
  auto next = known_.begin();
  for (auto count = std::ssize(known_); count > 1; count -= count / 2) {
    next += count / 2 * static_cast<int>(next[count / 2 - 1].end <= address);
  }
  if (next->holds(address)) {
    if (next->kind == Kind::device) last_device_ = known_[last_device_].successor = next - known_.begin();
    return *next;
  }
  if (!ask) return kBeyondAll;

  // Only the driver tells an allocation's extent.
  static const auto get_attributes = driver_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  unsigned type = 0;
  CUdeviceptr on_device = 0;
  CUdeviceptr begin = 0;
  std::size_t bytes = 0;
  CUdeviceptr mapped_begin = 0;
  std::size_t mapped_bytes = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,  CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
  std::array<void*, names.size()> values{&type, &on_device, &begin, &bytes, &mapped_begin, &mapped_bytes};
  // The runtime's error codes are the driver's.
  check(static_cast<cudaError_t>(get_attributes(names.size(), names.data(), values.data(), address)));
  Mapping found{begin, begin + bytes, type == CU_MEMORYTYPE_HOST ? Kind::pinned : Kind::device, true, 0};
  if (on_device != address || !found.holds(address)) {
    return {address, address + 1, type == CU_MEMORYTYPE_DEVICE ? Kind::unusable : Kind::pageable, true, 0};
  }
  // A small allocation shares its mapping with others. A range that cuMemMap fills has several, and may have holes.
  if (address - mapped_begin < mapped_bytes) {
    found.begin = std::max(begin, mapped_begin);
    found.end = std::min(begin + bytes, mapped_begin + mapped_bytes);
    found.ends_allocation = found.end == begin + bytes;
  }
  if (known_.size() < kMostKnown) known_.insert(next, found);
  return found;
}

}  // namespace gpubench::detail
