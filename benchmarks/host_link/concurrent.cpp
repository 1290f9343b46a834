#include <algorithm>
#include <atomic>
#include <thread>

#include "link.hpp"

namespace gpubench {
namespace {

/// A worker's thread pins near its own GPU. The main thread pins near the first, so on a second NUMA node its memory is
/// remote.
enum class Who { each_worker, main_thread };

/// A thread for each worker, none of which is the main thread.
class WorkerThreads {
 public:
  void run(std::size_t workers, const std::function<void(std::size_t worker)>& task) {
    pool_.run(workers + 1, [&](std::size_t member) {
      if (member > 0) task(member - 1);
    });
  }

 private:
  ThreadPool pool_;
};

/// Has each worker's thread put its lane's job into its stream. Returns the time from their common start to the last
/// finish.
double time_in_threads(Trial& trial, const std::vector<Lane>& lanes, const std::vector<cudaStream_t>& streams,
                       std::size_t job) {
  std::vector<double> finishes(lanes.size());
  std::vector<double> blocked(lanes.size());
  std::atomic<std::size_t> missing = lanes.size();
  std::atomic<bool> started = false;
  Stopwatch watch;
  trial.shared_on<WorkerThreads>(kNoGpu).run(lanes.size(), [&](std::size_t i) {
    const Gpu& gpu = trial.machine().gpus[lanes[i].gpu];
    const AffinityScope near(gpu.binding.cpus);
    const cudaError_t chosen = cudaSetDevice(gpu.ordinal);  // Nothing may throw while the others wait.
    if (--missing == 0) {
      watch = {};
      started = true;
    }
    while (!started) std::this_thread::yield();  // Waking from sleep would spread the starts.
    check(chosen);
    blocked[i] = seconds_of([&] { lanes[i].operation(job, streams[i]); });
    check(cudaStreamSynchronize(streams[i]));
    finishes[i] = watch.seconds();
  });
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    trial.tally(lanes[i].counter, static_cast<double>(lanes[i].bytes), finishes[i]);
  }
  trial.tally(kBlockedSeconds.name, std::ranges::max(blocked));
  return std::ranges::max(finishes);
}

template <Direction Way, Memory Kind, Who Allocates, Who Calls = Who::each_worker>
void together(Trial& trial) {
  const std::size_t bytes = trial.axis("bytes");
  const std::vector<int>& gpus = trial.gpus();
  std::vector<Lane> lanes;
  std::vector<cudaStream_t> streams;
  std::vector<Flow> flows;
  for (const int gpu : gpus) {
    const std::size_t worker = lanes.size();
    Place host(Kind, gpu);
    if (Allocates == Who::each_worker) host.thread = static_cast<int>(worker) + 1;
    if (Allocates == Who::main_thread) host.near = gpus.front();
    Transfer transfer = link_transfer(Way, host, bytes);
    transfer.sharers = std::ranges::count(gpus, gpu);
    const Buffers* buffers = nullptr;
    const auto take = [&](std::size_t i) {
      if (i == worker) buffers = &trial.buffers(transfer);
    };
    Allocates == Who::each_worker ? trial.shared_on<WorkerThreads>(kNoGpu).run(worker + 1, take) : take(worker);
    streams.push_back(trial.stream(std::ranges::count(lanes, gpu, &Lane::gpu), gpu));
    flows.push_back(link_flow(Way, gpu));
    lanes.push_back(
        copy_lane(gpu, *buffers, bytes, memcpy_async, "worker" + std::to_string(worker) + "_bytes_per_second"));
  }
  const Job job{.payload = gpus.size() * bytes, .peak = peak_of(trial.machine(), flows)};
  if (Calls == Who::main_thread) return trial.measure(job, lanes);
  trial.measure_self_timed(job, [&](std::size_t i) { return time_in_threads(trial, lanes, streams, i); });
}

template <Direction Way>
Experiment concurrent(const std::string& name, const std::string& copies) {
  using enum Who;
  return {.name = name,
          .question = "For several " + copies + " at once, does it matter which thread pinned the memory?",
          .resource = Resource::host_link,
          .scope = Scope::workers,
          .methods = {{"pageable", together<Way, Memory::pageable, each_worker>,
                       "a thread for each worker, with pageable memory", "cudaMemcpyAsync"},
                      {"pinned_own", together<Way, Memory::host_alloc, each_worker>,
                       "a thread for each worker, which pins its own memory", "cudaHostAlloc in each thread"},
                      {"pinned_main", together<Way, Memory::host_alloc, main_thread>,
                       "a thread for each worker; the main thread pins all memory", "cudaHostAlloc in one thread"},
                      {"pinned_portable", together<Way, Memory::portable, main_thread>,
                       "as pinned_main, with the portable flag", "cudaHostAllocPortable"},
                      {"one_thread", together<Way, Memory::host_alloc, main_thread, main_thread>,
                       "the main thread pins all memory and makes every call", "one thread, a stream each"}},
          .counters = {{"worker#_bytes_per_second", Unit::bytes_per_second, "by worker",
                        "One worker, from the common start to its own finish"},
                       kBlockedSeconds},
          .sweep = over(kBytes, {MiB, 64 * MiB})};
}

const Register kWorkersUp(concurrent<Direction::to_device>("H2D/concurrent", "uploads"));
const Register kWorkersDown(concurrent<Direction::to_host>("D2H/concurrent", "downloads"));

}  // namespace
}  // namespace gpubench
