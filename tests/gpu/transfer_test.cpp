#include "gpubench/copy/transfer.hpp"

#include <span>

#include "cuda/driver.hpp"
#include "fixture.hpp"
#include "gpubench/cuda/pinned_buffer.hpp"
#include "held_stream.hpp"

namespace {
bool pretend_full_gpu = false;
}  // namespace

// The linker sends the library's calls through this.
extern "C" cudaError_t __real_cudaMalloc(void** memory, std::size_t bytes);
extern "C" cudaError_t __wrap_cudaMalloc(void** memory, std::size_t bytes) {
  return pretend_full_gpu ? cudaErrorMemoryAllocation : __real_cudaMalloc(memory, bytes);
}

namespace gpubench {
namespace {

constexpr auto kUp = cudaMemcpyHostToDevice;
constexpr auto kDown = cudaMemcpyDeviceToHost;

class Transfers : public OnGpu {
 protected:
  enum class Host { pinned, pageable, both };

  /// Sends pieces of these lengths up to guarded places, and brings them down to guarded places again. On the host they
  /// lie side by side in runs of about `adjoining`.
  void round_trip(const std::vector<std::size_t>& lengths, Host host, TransferStream& transfers, cudaStream_t in,
                  std::size_t adjoining = 1) {
    std::vector<std::size_t> on_host;
    std::vector<std::size_t> on_gpu;
    std::vector<bool> in_pinned;
    std::size_t host_bytes = 1;
    std::size_t gpu_bytes = 1;
    for (const std::size_t length : lengths) {
      const bool starts_run = on_host.empty() || any(adjoining - 1) == 0;
      in_pinned.push_back(host != Host::both ? host == Host::pinned : starts_run ? any(1) == 0 : in_pinned.back());
      on_host.push_back(host_bytes += starts_run ? any(40) : 0);
      on_gpu.push_back(gpu_bytes += any(40));
      host_bytes += length;
      gpu_bytes += length;
    }
    const Bytes source = random_bytes(host_bytes);
    Bytes pageable = source;
    const auto pinned = make_host_alloc_array<unsigned char>(host_bytes);
    std::ranges::copy(source, pinned.get());
    Bytes expected(gpu_bytes, kUntouched);
    const auto device = on_device(expected);
    Bytes expected_pageable(host_bytes, kUntouched);
    Bytes expected_pinned = expected_pageable;

    std::vector<Copy> up;
    std::vector<Copy> down;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      const bool is_pinned = in_pinned[i];
      unsigned char* const place = (is_pinned ? pinned.get() : pageable.data()) + on_host[i];
      up.push_back({device.get() + on_gpu[i], place, lengths[i]});
      down.push_back({place, device.get() + on_gpu[i], lengths[i]});
      std::memcpy(expected.data() + on_gpu[i], place, lengths[i]);
      std::memcpy((is_pinned ? expected_pinned : expected_pageable).data() + on_host[i], place, lengths[i]);
    }
    transfer_batch(up.data(), up.size(), kUp, transfers);
    check(cudaStreamSynchronize(in));
    ASSERT_TRUE(holds(device.get(), expected)) << lengths.size() << " pieces";

    std::ranges::fill(pageable, kUntouched);
    std::fill_n(pinned.get(), host_bytes, kUntouched);
    transfer_batch(down.data(), down.size(), kDown, transfers);
    check(cudaStreamSynchronize(in));
    ASSERT_TRUE(pageable == expected_pageable) << lengths.size() << " pieces";
    ASSERT_TRUE(std::ranges::equal(std::span(pinned.get(), host_bytes), expected_pinned))
        << lengths.size() << " pieces";
  }

  std::vector<std::size_t> any_lengths(std::size_t count, std::size_t most) {
    std::vector<std::size_t> lengths(count);
    for (std::size_t& length : lengths) length = any_scale(most);
    return lengths;
  }
};

TEST_F(Transfers, MatchMemcpyAtRandom) {
  for (const TransferOptions options : {TransferOptions{}, TransferOptions{.threads = 1, .pack_pinned = true}}) {
    TransferStream transfers(stream(), options);
    for (int round = 0; round < 24; ++round) {
      const std::size_t count = any_scale(3000);
      round_trip(any_lengths(count, 32 * MiB / (count + 8)), static_cast<Host>(round % 3), transfers, stream());
    }
  }
}

TEST_F(Transfers, InRunsMatchMemcpyAtRandom) {
  TransferStream transfers(stream());
  for (int round = 0; round < 24; ++round) {
    cudaStream_t in = round % 3 == 0 ? cudaStreamLegacy : stream();
    transfers.set_stream(in);
    const std::size_t count = 100 + any_scale(20000);
    round_trip(any_lengths(count, 256 * MiB / count), round % 2 == 0 ? Host::pinned : Host::both, transfers, in,
               2 + any_scale(count));
  }
}

TEST_F(Transfers, AreRightAroundTheSizeOfASlice) {
  TransferStream transfers(stream());
  std::vector<std::size_t> lengths;
  for (std::size_t length = 4 * KiB - 200; length < 4 * KiB + 200; ++length) lengths.push_back(length);
  for (const Host host : {Host::pinned, Host::pageable}) round_trip(lengths, host, transfers, stream());
}

TEST_F(Transfers, OutgrowTheListsAndTheSlots) {
  TransferStream transfers(stream());
  for (const Host host : {Host::pinned, Host::pageable}) round_trip(any_lengths(400000, 64), host, transfers, stream());
  round_trip({100 * MiB + 1, 3}, Host::pageable, transfers, stream());
  round_trip(any_lengths(400000, 1000), Host::pinned, transfers, stream(), 5000);
  round_trip(std::vector<std::size_t>(3000, 70001), Host::pinned, transfers, stream(), 9);
}

TEST_F(Transfers, WorkInTheLegacyStream) {
  TransferStream transfers(nullptr);
  std::vector<std::size_t> lengths = any_lengths(100, 64 * KiB);
  lengths.insert(lengths.begin(), 6, 2 * MiB);
  for (const Host host : {Host::pinned, Host::both}) round_trip(lengths, host, transfers, cudaStreamLegacy);
}

TEST_F(Transfers, TakeAPieceThatIsPinnedOnlyAtItsEnds) {
  constexpr std::size_t kThird = 64 * KiB;
  const Bytes source = random_bytes(3 * kThird);
  const HostPages pages(source.size(), HostPages::Size::ordinary);
  std::memcpy(pages.data(), source.data(), source.size());
  const Registration first = register_host(pages.data(), kThird);
  const Registration last = register_host(pages.data() + 2 * kThird, kThird);
  TransferStream transfers(stream());
  for (const std::size_t count : {1, 100}) {  // If it were all pinned: by the copy engine, and by the kernel.
    const auto device = on_device(Bytes(source.size()));
    std::vector<Copy> list(count);
    list.front() = {device.get(), pages.data(), source.size()};
    transfer_batch(list.data(), count, kUp, transfers);
    EXPECT_TRUE(holds(device.get(), source)) << count;
  }
}

TEST_F(Transfers, TakeARunAndAPieceThatSpanTwoPartsOfAPinnedBuffer) {
  const Bytes source = random_bytes(6 * MiB);
  const PinnedBuffer pinned(source.size(), 2 * MiB);
  std::memcpy(pinned.data(), source.data(), source.size());
  TransferStream transfers(stream());
  for (const std::size_t piece : {16 * KiB, 24 * KiB, source.size()}) {
    const auto device = on_device(Bytes(source.size()));
    const auto list = in_pieces({device.get(), pinned.data(), source.size()}, piece);
    transfer_batch(list.data(), list.size(), kUp, transfers);
    EXPECT_TRUE(holds(device.get(), source)) << piece;
  }
}

#define DRIVER(name) detail::driver_function<decltype(name)>(#name)

TEST_F(Transfers, TellTheMappingsOfOneReservedRangeApart) {
  constexpr std::size_t kPart = 2 * MiB;
  CUdeviceptr range = 0;
  ASSERT_EQ(DRIVER(cuMemAddressReserve)(&range, 5 * kPart, 0, 0, 0), CUDA_SUCCESS);
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const auto map = [&](std::size_t part, CUmemLocationType where) {
    const CUmemAllocationProp wanted{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {where, 0}};
    CUmemGenericAllocationHandle memory = 0;
    return DRIVER(cuMemCreate)(&memory, kPart, &wanted, 0) == CUDA_SUCCESS &&
           DRIVER(cuMemMap)(range + part * kPart, kPart, 0, memory, 0) == CUDA_SUCCESS &&
           DRIVER(cuMemSetAccess)(range + part * kPart, kPart, &access, 1) == CUDA_SUCCESS;
  };
  auto* const device = reinterpret_cast<unsigned char*>(range);  // NOLINT(performance-no-int-to-ptr)
  ASSERT_TRUE(map(0, CU_MEM_LOCATION_TYPE_DEVICE) && map(1, CU_MEM_LOCATION_TYPE_DEVICE));
  const Bytes source = random_bytes(2 * kPart);
  TransferStream transfers(stream());
  const auto send = [&](const Copy& piece, cudaMemcpyKind kind) { transfer_batch(&piece, 1, kind, transfers); };
  send({device, source.data(), source.size()}, kUp);
  EXPECT_TRUE(holds(device, source));
  EXPECT_THROW(send({device + 1, source.data(), source.size()}, kUp), std::invalid_argument);  // Into a hole.
#if CUDA_VERSION >= 12020
  if (!map(3, CU_MEM_LOCATION_TYPE_HOST_NUMA) || !map(4, CU_MEM_LOCATION_TYPE_HOST_NUMA)) return;
  send({device + 3 * kPart, device, source.size()}, kDown);
  check(cudaMemsetAsync(device, 0, source.size(), stream()));
  send({device, device + 3 * kPart, source.size()}, kUp);
  EXPECT_TRUE(holds(device, source));
#endif
}

TEST_F(Transfers, QueueLongListsAndManyCallsWithoutWaiting) {
  constexpr std::size_t kPiece = 64 * KiB;
  constexpr std::size_t kPlaces = 64;
  const PinnedBuffer pinned(2 * kPlaces * kPiece);
  const Bytes pageable(MiB);
  const auto device = make_device_array<unsigned char>(kPlaces * kPiece);
  const auto small = in_pieces({device.get(), pageable.data(), MiB}, 16 * KiB);
  for (cudaStream_t in : {stream(), cudaStreamLegacy}) {
    TransferStream transfers(in);
    const auto expect_no_wait = [&](const std::vector<Copy>& list, int calls) {
      HeldStream held(in);
      for (int call = 0; call < calls; ++call) transfer_batch(list.data(), list.size(), kUp, transfers);
      EXPECT_TRUE(held.release()) << calls << " calls of " << list.size();
      check(cudaStreamSynchronize(in));
    };
    transfer_batch(small.data(), small.size(), kUp, transfers);  // Allocating the slots may wait for the GPU.
    expect_no_wait(small, 40);
    for (const std::size_t adjoining : {1, 2, 8, 64}) {
      std::vector<Copy> list(100000);
      for (std::size_t i = 0; i < list.size(); ++i) {
        const std::size_t place = i % kPlaces;
        list[i] = {&device[place * kPiece], pinned.data() + (place + place / adjoining) * kPiece, kPiece};
      }
      expect_no_wait(list, 1);
    }
  }
}

TEST_F(Transfers, MoveARunWithoutRoomForSlots) {
  const Bytes source = random_bytes(MiB);
  const PinnedBuffer pinned(source.size());
  std::memcpy(pinned.data(), source.data(), source.size());
  const auto device = on_device(Bytes(source.size()));
  const auto list = in_pieces({device.get(), pinned.data(), source.size()}, 4 * KiB);
  TransferStream transfers(stream());
  pretend_full_gpu = true;
  EXPECT_NO_THROW(transfer_batch(list.data(), list.size(), kUp, transfers));
  pretend_full_gpu = false;
  EXPECT_TRUE(holds(device.get(), source));
}

TEST_F(Transfers, TakeDeviceMemoryFromAPool) {
  const Bytes source = random_bytes(MiB);
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, source.size(), stream()));
  const DeviceArray<unsigned char> device(static_cast<unsigned char*>(memory));
  TransferStream transfers(stream());
  const Copy all{device.get(), source.data(), source.size()};
  transfer_batch(&all, 1, kUp, transfers);
  EXPECT_TRUE(holds(device.get(), source));
}

TEST_F(Transfers, ReturnAtOnceAndKeepStreamOrder) {
  constexpr std::size_t kBytes = 12 * MiB;
  const Bytes source = random_bytes(kBytes);
  const PinnedBuffer pinned(2 * kBytes);
  Bytes pageable(2 * kBytes);
  const auto device = make_device_array<unsigned char>(kBytes);
  TransferStream transfers(stream());
  const Copy first_packed{device.get(), pageable.data(), 1};
  transfer_batch(&first_packed, 1, kUp, transfers);  // Allocating the slots may wait for the GPU.
  check(cudaStreamSynchronize(stream()));

  // Pinned pieces of 4 KiB so go by the kernel, those of 32 KiB in runs, and those of 1 MiB straight by the copy
  // engine.
  const auto send = [&](const Copy& whole, std::size_t piece, cudaMemcpyKind kind) {
    std::vector<Copy> list = in_pieces(whole, piece);
    for (std::size_t i = 0; i + 16 <= list.size(); i += 16) std::rotate(&list[i], &list[i + 8], &list[i] + 16);
    transfer_batch(list.data(), list.size(), kind, transfers);
  };
  for (cudaStream_t in : {stream(), cudaStreamLegacy}) {
    transfers.set_stream(in);
    for (unsigned char* const host : {reinterpret_cast<unsigned char*>(pinned.data()), pageable.data()}) {
      for (const std::size_t piece : {4 * KiB, 32 * KiB, MiB}) {
        check(cudaMemsetAsync(device.get(), 0, kBytes, in));
        check(cudaStreamSynchronize(in));
        std::fill_n(host, 2 * kBytes, 0);
        HeldStream held(in, [&] { std::ranges::copy(source, host); });
        send({device.get(), host, kBytes}, piece, kUp);
        send({host + kBytes, device.get(), kBytes}, piece, kDown);
        check(cudaMemsetAsync(device.get(), 0, kBytes, in));
        EXPECT_TRUE(held.release());
        check(cudaStreamSynchronize(in));
        EXPECT_TRUE(std::equal(source.begin(), source.end(), host + kBytes)) << piece;
      }
    }
  }
}

TEST_F(Transfers, FinishWhenTheirStreamObjectIsDestroyed) {
  const Bytes source = random_bytes(32 * MiB);
  const auto device = on_device(source);
  Bytes returned(source.size());
  {
    TransferStream transfers(stream());
    const Copy all{returned.data(), device.get(), source.size()};
    transfer_batch(&all, 1, kDown, transfers);
  }
  EXPECT_TRUE(returned == source);
}

TEST_F(Transfers, RefuseBadArgumentsAndLeaveNothingMoving) {
  constexpr std::size_t kBytes = 16 * MiB;
  const PinnedBuffer pinned(kBytes);
  Bytes pageable(kBytes);
  const auto device = make_device_array<unsigned char>(kBytes);
  const auto shorter = make_device_array<unsigned char>(KiB);
  TransferStream transfers(stream());
  EXPECT_NO_THROW(transfer_batch(nullptr, 0, kUp, transfers));
  EXPECT_THROW(transfer_batch(nullptr, 1, kUp, transfers), std::invalid_argument);
  EXPECT_THROW(transfer_batch(nullptr, 0, cudaMemcpyDefault, transfers), std::invalid_argument);
  for (void* const host : {static_cast<void*>(pinned.data()), static_cast<void*>(pageable.data())}) {
    for (const Copy bad : {Copy{nullptr, host, 1}, Copy{device.get(), nullptr, 1}, Copy{host, device.get(), 1},
                           Copy{device.get(), &device[1], 1}, Copy{device.get(), shorter.get(), kBytes},
                           Copy{device.get(), host, 1024 * GiB}}) {
      std::vector<Copy> list = in_pieces({device.get(), host, kBytes}, 4 * KiB);
      list.push_back(bad);
      EXPECT_THROW(transfer_batch(list.data(), list.size(), kUp, transfers), std::invalid_argument);
      EXPECT_EQ(cudaStreamQuery(stream()), cudaSuccess);
    }
  }
  capture([&] {
    const Copy piece{device.get(), pinned.data(), 1};
    EXPECT_THROW(transfer_batch(&piece, 1, kUp, transfers), std::invalid_argument);
  });
  round_trip(any_lengths(100, 64 * KiB), Host::both, transfers, stream());
}

}  // namespace
}  // namespace gpubench
