#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "gpubench/cuda/error.hpp"

namespace gpubench::detail {

/// Fetching a function of the driver spares programs from linking against it. cudaGetDriverEntryPoint would fail
/// wherever the driver is a minor version behind the toolkit.
template <class Function>
Function* driver_function(const char* name) {
  void* const function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  if (function == nullptr) check(cudaErrorSharedObjectSymbolNotFound);
  return reinterpret_cast<Function*>(function);
}

}  // namespace gpubench::detail
