#include <algorithm>
#include <bit>

#include "batch_kernels.hpp"
#include "drain_kernel.cuh"
#include "sort_kernel.cuh"

namespace gpubench::detail {
namespace {

Shares shares_of(unsigned count, unsigned multiprocessors) {
  // As many lanes a piece as keep about a thousand threads on each multiprocessor.
  const unsigned lanes = std::clamp(std::bit_floor(1024 * multiprocessors / count), kLeastLanes, kSortThreads);
  const unsigned running = kSortBlocksEach * multiprocessors;
  const auto for_two_waves = static_cast<unsigned>(round_up(ceil_div(count, 2 * running), kSortThreads / lanes));
  const unsigned pieces = std::min(for_two_waves, kMostSorted);
  // On an H200, the queue is the faster way from 1.5 KiB up if the list fills the GPU.
  return {pieces, lanes, std::clamp(192 * lanes, 1536U, 8192U), running * pieces};
}

/// About twice the square root. More buckets order the writes better, but every block of drain_kernel reads them all.
unsigned buckets_for(unsigned count) { return std::min(2U << (std::bit_width(count) - 1) / 2, kMostBuckets); }

}  // namespace

ListedBatches::ListedBatches(cudaStream_t stream)
    : stream_(stream),
      entries_(make_device_array<NumberedCopy>(kQueueEntries)),
      counters_(upload(std::make_unique<QueueCounters>().get(), 1, stream)),
      multiprocessors_(device_attribute(cudaDevAttrMultiProcessorCount)) {
  int blocks_each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, drain_kernel, kDrainThreads, 0));
  drain_blocks_ = blocks_each * multiprocessors_;
}

void ListedBatches::launch(const Copy* pieces, unsigned count, std::size_t largest) {
  const Shares shares = shares_of(count, multiprocessors_);
  const unsigned buckets = buckets_for(count);
  const CopyQueue queue{entries_.get(), counters_.get(), buckets, kQueueEntries / buckets};
  detail::launch<sort_kernel>(blocks_for(count, shares.pieces_per_block), kSortThreads, stream_, pieces, count, shares,
                              queue);
  if (largest > shares.most_bytes) detail::launch<drain_kernel>(drain_blocks_, kDrainThreads, stream_, queue);
}

}  // namespace gpubench::detail
