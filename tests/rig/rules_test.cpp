// The rig must refuse what CUDA would, or a clean run on it shows nothing.
#include <gtest/gtest.h>

#include <cstdlib>

#include "gpubench/copy/copy.hpp"
#include "gpubench/cuda/handles.hpp"
#include "has_gpu.hpp"

namespace gpubench {
namespace {

constexpr std::size_t kBytes = 4096;

class Rig : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "no GPU";
    int count = 0;
    check(cudaGetDeviceCount(&count));
    ASSERT_EQ(count, 8);
    check(cudaSetDevice(1));
    stream_ = make_stream();
    event_ = make_event(cudaEventDefault);
    theirs_ = make_device_array<std::byte>(2 * kBytes);
    check(cudaSetDevice(0));
    ours_ = make_device_array<std::byte>(2 * kBytes);
  }

  static cudaError_t copy_by_kernel(void* to, const void* from, cudaStream_t stream) try {
    copy(to, from, kBytes, stream);
    return cudaStreamSynchronize(stream);
  } catch (const CudaError& error) {
    return error.code();
  }

  // All but the last belong to GPU 1, and GPU 0 is current.
  Stream stream_;
  Event event_;
  DeviceArray<std::byte> theirs_;
  DeviceArray<std::byte> ours_;
};

TEST_F(Rig, AKernelNeedsAStreamOfTheCurrentGpuAndACopyDoesNot) {
  EXPECT_EQ(copy_by_kernel(ours_.get(), ours_.get() + kBytes, stream_.get()), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaMemcpyAsync(ours_.get(), theirs_.get(), kBytes, cudaMemcpyDefault, stream_.get()), cudaSuccess);
}

TEST_F(Rig, AnEventBelongsToItsGpu) {
  const Event ours = make_event(cudaEventDefault);
  float milliseconds = 0;
  EXPECT_EQ(cudaEventRecord(ours.get(), stream_.get()), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventRecord(event_.get(), stream_.get()), cudaSuccess);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, ours.get(), event_.get()), cudaErrorInvalidResourceHandle);
  cudaGetLastError();
}

// Last, since it ends CUDA for the process.
TEST_F(Rig, AKernelReachesAPeerOnlyWithAccessOn) {
  if (CUDART_VERSION < 12040) GTEST_SKIP() << "the rig cannot see a kernel's arguments";
  ASSERT_EQ(cudaDeviceEnablePeerAccess(1, 0), cudaSuccess);
  EXPECT_EQ(copy_by_kernel(theirs_.get() + kBytes, ours_.get(), nullptr), cudaSuccess);
  EXPECT_EQ(cudaDeviceEnablePeerAccess(1, 0), cudaErrorPeerAccessAlreadyEnabled);
  cudaGetLastError();
  ASSERT_EQ(cudaDeviceDisablePeerAccess(1), cudaSuccess);
  EXPECT_EQ(copy_by_kernel(theirs_.get() + kBytes, ours_.get(), nullptr), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaSetDevice(2), cudaErrorIllegalAddress);
}

}  // namespace
}  // namespace gpubench
