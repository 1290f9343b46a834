#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// Every routine here runs on the current device, in the order of `stream`, and can be captured in a graph. Pointers may
// have any alignment and point at any memory that the device can reach. Null pointers and overlapping ranges throw
// std::invalid_argument; a failed launch throws CudaError.
namespace gpubench {

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream);

/// As cudaMemcpy2DAsync: `rows` rows of `row_bytes`, a pitch apart. The padding between rows is not touched. Two
/// regions of one image must not share a byte; that is checked only where their pitches are equal.
void copy_2d(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t row_bytes,
             std::size_t rows, cudaStream_t stream);

/// The destinations that one kernel launch of `duplicate` serves.
inline constexpr std::size_t kCopiesPerLaunch = 64;

/// Copies `bytes` (width x height x pixel size, for an image) to each of `copies` destinations, reading the source from
/// memory only once. `to` is a host array of device pointers, and may be reused on return.
void duplicate(void* const* to, std::size_t copies, const void* from, std::size_t bytes, cudaStream_t stream);

}  // namespace gpubench
