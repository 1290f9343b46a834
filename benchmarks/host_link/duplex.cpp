#include "link.hpp"

namespace gpubench {
namespace {

const Counter kRateUp{"h2d_bytes_per_second", Unit::bytes_per_second, "H2D",
                      "To the GPU, from the common start to its own finish"};
const Counter kRateDown{"d2h_bytes_per_second", Unit::bytes_per_second, "D2H",
                        "To the host, from the common start to its own finish"};

template <Engine By>
void both_ways(Trial& trial) {
  const std::size_t bytes = trial.axis("bytes");
  const int gpu = trial.gpu().index;
  const Buffers& up = trial.buffers(link_transfer(Direction::to_device, Memory::pinned, bytes));
  const Buffers& down = trial.buffers(link_transfer(Direction::to_host, Memory::pinned, bytes));
  const std::vector flows{link_flow(Direction::to_device, gpu), link_flow(Direction::to_host, gpu)};
  const Job job{.payload = 2 * bytes, .peak = peak_of(trial.machine(), flows)};
  trial.measure(job, {copy_lane(gpu, up, bytes, routine_of(By, 2), kRateUp.name),
                      copy_lane(gpu, down, bytes, routine_of(By, 2), kRateDown.name)});
}

template <Engine By>
void on_every_gpu(Trial& trial) {
  const std::size_t bytes = trial.axis("bytes");
  std::vector<Lane> lanes;
  std::vector<Flow> flows;
  for (const int gpu : trial.gpus()) {
    for (const Direction way : {Direction::to_device, Direction::to_host}) {
      Transfer transfer = link_transfer(way, {Memory::pinned, gpu}, bytes);
      transfer.sharers = 2;
      flows.push_back(link_flow(way, gpu));
      lanes.push_back(copy_lane(gpu, trial.buffers(transfer), bytes, routine_of(By, 2), share_of(gpu)));
    }
  }
  trial.measure({.payload = lanes.size() * bytes, .peak = peak_of(trial.machine(), flows)}, lanes);
}

std::vector<Method> duplex_methods(void (*by_memcpy)(Trial&), void (*by_kernel)(Trial&)) {
  return {
      {"memcpy", by_memcpy, "a memcpy each way, in two streams", "cudaMemcpyAsync in two streams"},
      holding_the_gpu({"kernel", by_kernel, "a copy kernel each way, in two streams", "a copy kernel in each stream"})};
}

const Register kDuplex(
    {.name = "Duplex/copy",
     .question = "What does the link carry both ways at once? H2D and D2H each count to their own finish.",
     .resource = Resource::host_link,
     .methods = duplex_methods(both_ways<Engine::memcpy>, both_ways<Engine::kernel>),
     .counters = {kRateUp, kRateDown},
     .sweep = over(kBytes, {4 * KiB, 64 * KiB, MiB, 16 * MiB, 256 * MiB}),
     .suites = {{Suite::nightly, {"memcpy", "kernel"}, over(kBytes, {64 * MiB})}}});

const Register kEveryGpu(
    {.name = "Duplex/concurrent",
     .question = "What does the host carry when every GPU copies both ways at once?",
     .resource = Resource::host_link,
     .clock = Clock::device,
     .scope = Scope::all_gpus,
     .methods = duplex_methods(on_every_gpu<Engine::memcpy>, on_every_gpu<Engine::kernel>),
     .counters = {share_counter("Both directions of one GPU, from the common start to its own finish")},
     .sweep = over(kBytes, {64 * MiB})});

}  // namespace
}  // namespace gpubench
