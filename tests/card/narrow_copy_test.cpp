#include "narrow_copy.hpp"

#include <gtest/gtest.h>

#include "gpubench/cuda/device.hpp"
#include "gpubench/cuda/handles.hpp"
#include "has_gpu.hpp"
#include "host/sizes.hpp"

namespace gpubench {
namespace {

TEST(NarrowCopy, LeavesRoomForEveryLaneToStartAtOnce) {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  constexpr std::size_t kBytes = 64 * MiB;
  const Stream stream = make_stream();
  const auto memory = make_device_array<std::byte>(2 * kBytes);
  const std::size_t room = std::size_t{1024} * device_attribute(cudaDevAttrMultiProcessorCount);
  for (const std::size_t lanes : {2, 7, 14}) {
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
    launch_narrow_copy(memory.get(), memory.get() + kBytes, kBytes, stream.get(), lanes);
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream.get(), &captured));
    const Graph graph(captured);
    cudaGraphNode_t node = nullptr;
    std::size_t nodes = 1;
    check(cudaGraphGetNodes(captured, &node, &nodes));
    cudaKernelNodeParams launched{};
    check(cudaGraphKernelNodeGetParams(node, &launched));
    const std::size_t threads = lanes * launched.gridDim.x * launched.blockDim.x;
    EXPECT_LE(threads, room) << lanes;
    EXPECT_GT(threads, room / 2) << lanes;
  }
}

}  // namespace
}  // namespace gpubench
