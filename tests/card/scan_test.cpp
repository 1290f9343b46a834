// Injects faults into the last region of a scan of the whole card.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "card/memory_scan.hpp"
#include "gpubench/cuda/device.hpp"
#include "has_gpu.hpp"

namespace gpubench {
namespace {

constexpr Word kSeed = 7;

class Scan : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "no GPU";
    if (device_attribute(cudaDevAttrIntegrated) != 0) GTEST_SKIP() << "would take the host's memory";
    stream_ = make_stream();
    free_before_ = free_device_memory();
    scan_.emplace(stream_.get());
    victim_ = scan_->bytes() / sizeof(Word) - 12345;
  }

  [[nodiscard]] bool holds_victim(const Region& region) const { return victim_ - region.first < region.count; }

  /// Replaces the victim's word before each check by `change(pass, word)`, and explains what the scan found.
  std::string explain_with(const std::function<Word(std::size_t, Word)>& change) {
    result_ = scan_->run(kSeed, [&](std::size_t pass, const Region& region) {
      if (!holds_victim(region)) return;
      Word word = 0;
      download(&word, region.memory + victim_, 1, stream_.get());
      word = change(pass, word);
      check(cudaMemcpyAsync(region.memory + victim_, &word, sizeof word, cudaMemcpyHostToDevice, stream_.get()));
    });
    return result_.bad_passes.empty() ? "nothing" : explain(result_.bad_passes);
  }

  Stream stream_;
  std::size_t free_before_ = 0;
  std::optional<MemoryScan> scan_;
  std::size_t victim_ = 0;
  ScanResult result_;
};

TEST_F(Scan, CoversWhatIsFreeFindsNothingAndGivesItBack) {
  EXPECT_GT(scan_->bytes(), free_before_ - 1600 * MiB);
  EXPECT_GT(free_device_memory(), 700 * MiB);
  EXPECT_TRUE(scan_->run(kSeed).bad_passes.empty());
  scan_.reset();
  EXPECT_GT(free_device_memory(), free_before_ - 16 * MiB);
}

TEST_F(Scan, GivesWayAsSoonAsAnyoneTakesMemory) {
  DeviceArray<std::byte> taken;
  std::size_t regions_since = 0;
  const ScanResult result = scan_->run(kSeed, [&](std::size_t pass, const Region&) {
    if (pass == 1 && !taken) taken = make_device_array<std::byte>(4 * MiB);
    regions_since += taken ? 1 : 0;
  });
  EXPECT_TRUE(result.gave_way);
  EXPECT_LE(regions_since, 8U);
}

TEST_F(Scan, NamesAFlippedBit) {
  const std::string text = explain_with([](std::size_t pass, Word word) { return pass == 3 ? word ^ 0x20 : word; });
  EXPECT_EQ(result_.bad_passes.size(), 1U);
  EXPECT_TRUE(text.starts_with(fmt::format("1 word of 8 bytes, at {:#x};", victim_ * sizeof(Word)))) << text;
  EXPECT_TRUE(text.ends_with("a second read agrees. Bit 5 flipped")) << text;
}

TEST_F(Scan, NamesABitThatIsStuckEitherWay) {
  constexpr Word kBit = Word{1} << 41;
  std::string text = explain_with([](std::size_t, Word word) { return word | kBit; });
  EXPECT_EQ(result_.bad_passes.size(), MemoryScan::kPasses / 2);
  EXPECT_TRUE(text.ends_with("Bit 41 is stuck at 1")) << text;
  text = explain_with([](std::size_t, Word word) { return word & ~kBit; });
  EXPECT_TRUE(text.ends_with("Bit 41 is stuck at 0")) << text;
}

TEST_F(Scan, NamesTwoAddressesThatAlias) {
  const std::size_t other = victim_ + 4096;
  const std::string text =
      explain_with([&](std::size_t pass, Word) { return ScanPattern::of_pass(kSeed, pass).word(other); });
  EXPECT_EQ(result_.bad_passes.size(), MemoryScan::kPasses);
  EXPECT_NE(text.find(fmt::format("Offsets {:#x} and {:#x} alias", victim_ * 8, other * 8)), std::string::npos) << text;
}

TEST_F(Scan, FindsASlowRegion) {
  std::size_t slowed = 0;
  const ScanResult result = scan_->run(kSeed, [&](std::size_t pass, const Region& region) {
    if (!holds_victim(region)) return;
    slowed = region.first * sizeof(Word);
    for (int i = 0; i < 4; ++i) launch_write(region, ScanPattern::of_pass(kSeed, pass), stream_.get());
  });
  EXPECT_TRUE(result.bad_passes.empty());
  EXPECT_EQ(result.slowest_region_offset, slowed);
  EXPECT_LT(result.slowest_region_fraction, 0.6);
}

TEST_F(Scan, CountsManyWrongWordsAndListsTheFirst) {
  Region wiped{};
  const ScanResult result = scan_->run(kSeed, [&](std::size_t pass, const Region& region) {
    if (pass != 0 || !holds_victim(region)) return;
    wiped = region;
    launch_write(region, ScanPattern::of_pass(kSeed, 1), stream_.get());
  });
  ASSERT_EQ(result.bad_passes.size(), 1U);
  const Mismatches& found = result.bad_passes[0].found;
  EXPECT_EQ(found.count, wiped.count);
  for (int i = 0; i < Mismatches::kListed; ++i) EXPECT_EQ(found.first[i], wiped.first + i);
  EXPECT_TRUE(explain(result.bad_passes).ends_with("Several bits are wrong"));
}

TEST_F(Scan, SaysWhenASecondReadDiffers) {
  // The first word is wrong for its own check, and right again by the last region's.
  const ScanResult result = scan_->run(kSeed, [&](std::size_t pass, const Region& region) {
    if (pass != 0 || (region.first != 0 && !holds_victim(region))) return;
    launch_write({region.memory, 0, 2}, ScanPattern::of_pass(kSeed, region.first == 0 ? 1 : 0), stream_.get());
  });
  ASSERT_EQ(result.bad_passes.size(), 1U);
  EXPECT_FALSE(result.bad_passes[0].second_read_agrees);
}

TEST(ScanPatterns, SetEveryBitBothWaysNameTheirAddressAndChangeWithTheSeed) {
  for (std::size_t index = 1; index < 100 * GiB; index = 3 * index + 1) {
    for (std::size_t pass = 0; pass < MemoryScan::kPasses; pass += 2) {
      const ScanPattern pattern = ScanPattern::of_pass(kSeed, pass);
      const ScanPattern complement = ScanPattern::of_pass(kSeed, pass + 1);
      EXPECT_EQ(pattern.word(index), ~complement.word(index));
      EXPECT_EQ(pattern.index_of(pattern.word(index)), index);
      EXPECT_EQ(complement.index_of(complement.word(index)), index);
      EXPECT_NE(pattern.word(index), ScanPattern::of_pass(kSeed + 1, pass).word(index));
      EXPECT_NE(pattern.word(index), ScanPattern::of_pass(kSeed, pass + 2).word(index));
    }
  }
}

}  // namespace
}  // namespace gpubench
