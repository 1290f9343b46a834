#pragma once

#include "gpubench/cuda/error.hpp"

namespace gpubench {

/// A GPU that is there but does not work counts, so that its tests fail instead of skipping.
inline bool has_gpu() {
  int driver = 0;
  int count = 0;
  check(cudaDriverGetVersion(&driver));
  return driver != 0 && cudaGetDeviceCount(&count) != cudaErrorNoDevice;
}

}  // namespace gpubench
