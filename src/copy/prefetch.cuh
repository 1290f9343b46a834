#pragma once

#include <cstdint>

#include "gpubench/copy/batch.hpp"

namespace gpubench::detail {

inline constexpr unsigned kSector = 32;

/// Starts to bring a sector into L2.
__device__ inline void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// Memory is written in whole sectors, so one that a destination covers in part has to be read as well. Asking for it
/// beside the source makes a million small pieces 20 to 25% faster on an H200. Lanes 0 and 1 each take one end.
__device__ inline void prefetch_ends(const Copy& piece, unsigned lane) {
  if (lane > 1 || piece.bytes == 0) return;
  const char* const border = static_cast<char*>(piece.to) + (lane == 0 ? 0 : piece.bytes);
  if (reinterpret_cast<std::uintptr_t>(border) % kSector != 0) prefetch(border - lane);
}

}  // namespace gpubench::detail
