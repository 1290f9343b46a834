#include "run/faults.hpp"

#include <gtest/gtest.h>

namespace gpubench {
namespace {

void none_lost() {}

class PairFaults : public testing::Test {
 protected:
  static constexpr int kGpus = 8;

  /// Tries every pair in order, of which those with a sick GPU meet a fault. Returns the GPUs that are blamed.
  static GpuSet blamed_with(const GpuSet& sick) {
    Machine machine{.gpus = std::vector<Gpu>(kGpus)};
    Faults faults(machine, none_lost);
    for (int first = 0; first < kGpus; ++first) {
      for (int second = first + 1; second < kGpus; ++second) {
        if (!faults.is_usable(first) || !faults.is_usable(second)) continue;
        const bool fails = sick.contains(first) || sick.contains(second);
        fails ? faults.add({first, second}, "broke") : faults.clear_suspicion({first, second});
      }
    }
    GpuSet blamed;
    for (int gpu = 0; gpu < kGpus; ++gpu) {
      if (!faults.is_usable(gpu)) blamed.insert(gpu);
    }
    return blamed;
  }
};

TEST_F(PairFaults, AreLaidToTheSickGpusAndNoOthers) {
  for (int first = 0; first < kGpus; ++first) {
    for (int second = first; second < kGpus; ++second) {
      EXPECT_EQ(blamed_with({first, second}), (GpuSet{first, second}));
    }
  }
}

Machine three_gpus() { return {.gpus = {{.index = 0}, {.index = 1}, {.index = 2}}}; }

TEST(Faults, CountABusyGpuAsNoError) {
  Machine machine = three_gpus();
  Faults faults(machine, none_lost);
  faults.add({0}, "full", cudaErrorMemoryAllocation);
  EXPECT_FALSE(faults.any_error());
  faults.add({1, 2}, "broke");
  EXPECT_TRUE(faults.any_error());
}

const Experiments kSpanning{
    {.name = "A/pair", .resource = Resource::peer_link, .scope = Scope::gpu_pair, .methods = {{"m", {}}}},
    {.name = "A/all", .resource = Resource::peer_link, .scope = Scope::all_gpus, .methods = {{"m", {}}}}};

/// For each case of kSpanning: '.' if it can run, 'F' if it fails and 's' if it is skipped.
std::string outcomes(const Faults& faults) {
  std::string letters;
  for (const Case& subject : plan(kSpanning, {.gpus = {0, 1, 2}})) {
    const auto outcome = faults.rule_out(subject);
    letters += !outcome ? '.' : outcome->status == Result::Status::failed ? 'F' : 's';
  }
  return letters;
}

TEST(Faults, OfAGpuFailItsOwnCasesAndSkipThoseThatNeedIt) {
  Machine machine = three_gpus();
  Faults faults(machine, none_lost);
  faults.add({1}, "first");
  faults.add({1}, "second");
  EXPECT_EQ(outcomes(faults), "s.FF.ss");
  EXPECT_EQ(faults.rule_out(plan(kSpanning, {.gpus = {1, 2}}).front())->message, "GPU 1 had failed: first");
}

TEST(Faults, OfTwoPairsRuleOutOnlyThosePairs) {
  Machine machine = three_gpus();
  Faults faults(machine, none_lost);
  faults.add({0, 2}, "first");
  EXPECT_EQ(outcomes(faults), ".s..s.s");
  faults.add({1, 2}, "second");
  EXPECT_EQ(outcomes(faults), ".s.ssss");
  EXPECT_TRUE(faults.is_usable(2));
}

TEST(Faults, ABusyGpuFailsNothing) {
  Machine machine = three_gpus();
  machine.gpus[0].exclusive = true;
  Faults faults(machine, none_lost);
  faults.add({0}, "did not start", cudaErrorDevicesUnavailable);
  EXPECT_EQ(outcomes(faults), "sss.s.s");
}

TEST(Faults, TellBusyFromFailedAndLost) {
  Machine machine{.gpus = std::vector<Gpu>(4)};
  Faults faults(machine, [&] { machine.gpus[3].status = GpuStatus::lost; });
  faults.add({0}, "no room for a context", cudaErrorMemoryAllocation);
  faults.add({1}, "needs a reset", cudaErrorDevicesUnavailable);
  faults.add({2, 3}, "fell");
  std::vector<GpuStatus> statuses;
  for (const Gpu& gpu : machine.gpus) statuses.push_back(gpu.status);
  EXPECT_EQ(statuses, (std::vector{GpuStatus::busy, GpuStatus::failed, GpuStatus::ok, GpuStatus::lost}));
  EXPECT_EQ(machine.gpus[3].problem, "fell");
}

}  // namespace
}  // namespace gpubench
