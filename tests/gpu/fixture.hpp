#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "gpubench/copy/batch.hpp"
#include "gpubench/cuda/handles.hpp"
#include "has_gpu.hpp"
#include "host/sizes.hpp"

namespace gpubench {

using Bytes = std::vector<unsigned char>;

/// `whole.bytes` is a multiple of `bytes`.
inline std::vector<Copy> in_pieces(const Copy& whole, std::size_t bytes) {
  std::vector<Copy> pieces;
  for (std::size_t at = 0; at < whole.bytes; at += bytes) {
    pieces.push_back({static_cast<char*>(whole.to) + at, static_cast<const char*>(whole.from) + at, bytes});
  }
  return pieces;
}

class OnGpu : public testing::Test {
 protected:
  static constexpr unsigned char kUntouched = 0xEE;

  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "no GPU";
    stream_ = make_stream();
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// From 0 to `most`.
  std::size_t any(std::size_t most) { return random_() % (most + 1); }
  /// The same, with every order of magnitude as likely as any other.
  std::size_t any_scale(std::size_t most) { return any(most >> any(std::bit_width(most) - 1)); }

  Bytes random_bytes(std::size_t count) {
    Bytes bytes(round_up(count, 8));
    for (std::size_t at = 0; at < count; at += 8) {
      const std::uint64_t word = random_();
      std::memcpy(&bytes[at], &word, 8);
    }
    bytes.resize(count);
    return bytes;
  }

  /// An allocation of exactly this size, so that compute-sanitizer sees any access beyond it.
  DeviceArray<unsigned char> on_device(const Bytes& bytes) { return upload(bytes.data(), bytes.size(), stream()); }

  testing::AssertionResult holds(const unsigned char* device, const Bytes& expected) {
    Bytes found(expected.size());
    download(found.data(), device, found.size(), stream());
    if (found == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "differs at " << std::ranges::mismatch(found, expected).in1 - found.begin();
  }

  GraphExec capture(const std::function<void()>& enqueue) {
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    enqueue();
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream(), &captured));
    return instantiate(Graph(captured), stream());
  }

 private:
  Stream stream_;
  std::mt19937_64 random_{20270102};
};

}  // namespace gpubench
