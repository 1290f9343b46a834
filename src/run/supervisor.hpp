#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "run/faults.hpp"
#include "run/inspector.hpp"
#include "run/messages.hpp"
#include "run/schedule.hpp"

namespace gpubench {

struct RunSettings {
  Interleave interleave = Interleave::rivals;
  /// A case that makes no progress for this long has hung.
  double timeout_seconds = 0;
  /// Those that Google Benchmark itself acts on, after the program's name.
  std::vector<std::string> flags;
};

/// Has every case measured in a worker process, so that a sticky CUDA error, a hang or a crash ends only that worker.
/// Each GPU has a worker for its own cases. Afterwards one worker takes all GPUs, for the cases that span them.
class Supervisor {
 public:
  struct Observer {
    std::function<void(const Case&, const std::string& progress)> on_progress;
    std::function<void()> on_result;
  };

  /// Fills in `results`, whose cases belong to `experiments`, and the status of the machine's GPUs.
  Supervisor(const RunSettings& settings, const Experiments& experiments, Inspector& inspector, Results& results);

  /// Starts the first workers, and the watch over the chosen GPUs. A GPU that does not start then has that in its
  /// status. Throws LimitReached.
  void start(const std::vector<int>& chosen);
  /// Until every case has its result, or a signal stops the run. The workers may then still be ending.
  void run(Observer observer);
  /// Waits until they have left their GPUs.
  void dismiss_workers();

 private:
  struct Worker {
    Worker(GpuSet gpus, const std::optional<std::string>& visible)
        : gpus(std::move(gpus)), process(kWorkerRole, visible) {}

    GpuSet gpus;
    Child process;
    std::size_t without_nvml = 0;  // How many of its GPUs it was told not to ask NVML about.
    bool starting = true;
    std::optional<std::size_t> group;  // That it is measuring.
    std::optional<std::size_t> index;  // As in its last reply.
    double silent_seconds = 0;
  };

  /// How a worker came to its end.
  struct Loss {
    std::string message;
    /// A crash says nothing of the GPU.
    bool crashed = false;
    cudaError_t error = cudaErrorUnknown;
  };

  void dispatch(std::size_t group);
  Order open_cases(const Group& group);
  void spawn_workers(bool spanning);
  void spawn_worker(const GpuSet& gpus);
  void start_spawned();
  void listen();
  std::optional<Loss> hear(Worker& worker);
  [[nodiscard]] std::size_t count_hung_in_nvml(const GpuSet& gpus) const;
  void blame_start(const Worker& worker, const Loss& loss);
  void blame_case(const Worker& worker, const Loss& loss);
  void settle_unfinished(Result::Status status, const std::string& message,
                         const std::function<bool(const Case&)>& is_affected);
  void settle(std::size_t index, Result::Status status, const std::string& message, std::vector<Row> rows = {});

  const RunSettings* settings_;
  const Experiments* experiments_;
  Inspector* inspector_;
  const Machine* machine_;
  Results* results_;
  Observer observer_{[](const Case&, const std::string&) {}, [] {}};
  Schedule schedule_;
  Faults faults_;
  std::map<GpuSet, int> crashed_starts_;
  /// Those whose worker hung before it reached a GPU. NVML may hang for a new process while their monitors still
  /// answer.
  GpuSet hung_at_start_;
  std::list<Worker> workers_;
};

}  // namespace gpubench
