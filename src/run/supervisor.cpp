#include "run/supervisor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>

#include <algorithm>

#include "host/stopwatch.hpp"
#include "run/interrupt.hpp"

namespace gpubench {
namespace {

using Status = Result::Status;

constexpr int kListenMilliseconds = 100;

}  // namespace

Supervisor::Supervisor(const RunSettings& settings, const Experiments& experiments, Inspector& inspector,
                       Results& results)
    : settings_(&settings),
      experiments_(&experiments),
      inspector_(&inspector),
      machine_(&inspector.machine()),
      results_(&results),
      schedule_(group_cases(results, settings.interleave), usable_threads()),
      faults_(inspector.machine(), [&inspector] { inspector.read_again(); }) {}

void Supervisor::start(const std::vector<int>& chosen) {
  if (!schedule_.done()) spawn_workers(schedule_.groups().front().spans_gpus());
  inspector_->start_watching(chosen);  // Meanwhile the workers start CUDA, but make no context yet.
  start_spawned();
}

void Supervisor::run(Observer observer) {
  observer_ = std::move(observer);
  try {
    while (!schedule_.done() && stop_signal() == 0) {
      const std::optional<std::size_t> group = schedule_.start_next();
      group ? dispatch(*group) : listen();
    }
  } catch (const LimitReached& limit) {  // What has been measured is still saved.
    settle_unfinished(Status::skipped, limit.what(), [](const Case&) { return true; });
    workers_.clear();
  }
  if (stop_signal() != 0) workers_.clear();
  for (Worker& worker : workers_) worker.process.channel().hang_up();
}

void Supervisor::dispatch(std::size_t group) {
  while (stop_signal() == 0) {
    Order order = open_cases(schedule_.groups()[group]);
    if (order.empty()) return schedule_.finish(group);
    GpuSet needed;
    for (const OrderedCase& one : order) needed.insert(one.gpus.begin(), one.gpus.end());
    for (Worker& worker : workers_) {
      if (!std::ranges::includes(worker.gpus, needed)) continue;
      worker.group = group;
      worker.index = order.front().index;
      return worker.process.channel().send(std::move(order));
    }
    spawn_workers(needed.size() > 1);
    start_spawned();
  }
}

/// Those of a group that are still to be measured. Any that a fault rules out get their result here.
Order Supervisor::open_cases(const Group& group) {
  Order cases;
  for (const std::size_t index : group.cases) {
    if ((*results_)[index].status != Status::unfinished) continue;
    const Case& subject = (*results_)[index].subject;
    if (const auto outcome = faults_.rule_out(subject)) {
      settle(index, outcome->status, outcome->message);
    } else {
      cases.push_back({index, static_cast<std::size_t>(subject.experiment - experiments_->data()),
                       static_cast<std::size_t>(subject.method - subject.experiment->methods.data()), subject.point,
                       subject.gpus, subject.asked_for});
    }
  }
  return cases;
}

void Supervisor::spawn_workers(bool spanning) {
  GpuSet gpus;
  for (const Result& result : *results_) {
    const GpuSet used = gpus_of(result.subject);
    if (result.status == Status::unfinished && (used.size() > 1) == spanning) gpus.insert(used.begin(), used.end());
  }
  std::erase_if(gpus, [&](int gpu) { return !faults_.is_usable(gpu); });
  if (spanning) {
    dismiss_workers();
    spawn_worker(gpus);
  } else {
    for (const int gpu : gpus) {
      if (std::ranges::count(workers_, GpuSet{gpu}, &Worker::gpus) == 0) spawn_worker({gpu});
    }
    if (workers_.empty()) spawn_worker({});
  }
}

void Supervisor::spawn_worker(const GpuSet& gpus) {
  std::vector<std::string> uuids;
  for (const int gpu : gpus) uuids.push_back(machine_->gpus.at(gpu).uuid);
  // CUDA starts every GPU that it sees, which takes time and may fail on a sick one.
  const bool hides_others = gpus.size() < machine_->gpus.size();
  const auto visible = hides_others ? std::optional(fmt::to_string(fmt::join(uuids, ","))) : std::nullopt;
  workers_.emplace_back(gpus, visible);
}

/// Waits until they are ready, since making a context holds up the driver and would disturb a measurement.
void Supervisor::start_spawned() {
  for (Worker& worker : workers_) {
    if (!worker.starting) continue;
    worker.without_nvml = count_hung_in_nvml(worker.gpus);
    Assignment assignment{*machine_, {worker.gpus.begin(), worker.gpus.end()}, settings_->flags};
    for (const int gpu : hung_at_start_) assignment.machine.gpus.at(gpu).nvml_hung = true;
    worker.process.channel().send(std::move(assignment));
  }
  while (std::ranges::any_of(workers_, &Worker::starting) && stop_signal() == 0) listen();
}

void Supervisor::dismiss_workers() {
  for (Worker& worker : workers_) worker.process.channel().hang_up();
  for (Worker& worker : workers_) worker.process.await_end();
  workers_.clear();
}

/// Waits a moment for replies, and deals with them and with any worker that has ended or hangs.
void Supervisor::listen() {
  std::vector<pollfd> sockets;
  for (Worker& worker : workers_) sockets.push_back({worker.process.channel().socket(), POLLIN, 0});
  const Stopwatch waiting;
  poll(sockets.data(), sockets.size(), kListenMilliseconds);
  // Time for which the whole run was suspended is not a worker's silence.
  const double waited = std::min(waiting.seconds(), kListenMilliseconds / 1e3);

  for (auto worker = workers_.begin(); worker != workers_.end();) {
    const bool busy = worker->starting || worker->group;
    if (busy) worker->silent_seconds += waited;
    std::optional<Loss> loss = hear(*worker);
    if (!loss && worker->silent_seconds > settings_->timeout_seconds) {
      // It may only have waited for NVML, which another GPU can hold up. The next worker then does without.
      inspector_->read_again();
      if (worker->starting && !worker->index) hung_at_start_.insert(worker->gpus.begin(), worker->gpus.end());
      if (count_hung_in_nvml(worker->gpus) > worker->without_nvml) {
        if (worker->group) schedule_.put_back(*worker->group);
        worker = workers_.erase(worker);
        continue;
      }
      loss = {fmt::format("it hung: no progress in {} s (see --timeout)", settings_->timeout_seconds)};
    }
    if (loss && worker->starting) blame_start(*worker, *loss);
    if (loss && worker->group) blame_case(*worker, *loss);
    worker = loss ? workers_.erase(worker) : std::next(worker);
  }
}

std::optional<Supervisor::Loss> Supervisor::hear(Worker& worker) {
  while (worker.process.channel().has_message()) {
    std::optional<Reply> reply = worker.process.channel().receive<Reply>();
    if (!reply) return Loss{"its process " + worker.process.await_end().value_or("stopped answering"), true};
    worker.silent_seconds = 0;
    switch (reply->kind) {
      case Reply::Kind::working:
        worker.index = reply->index;
        if (!worker.starting) observer_.on_progress((*results_)[reply->index].subject, reply->text);
        break;
      case Reply::Kind::result:
        (*results_)[reply->index].timed_seconds = reply->timed_seconds;
        if (reply->status == Status::measured) faults_.clear_suspicion(gpus_of((*results_)[reply->index].subject));
        settle(reply->index, reply->status, reply->text, std::move(reply->rows));
        break;
      case Reply::Kind::finished:
        if (worker.group) schedule_.finish(*std::exchange(worker.group, std::nullopt));
        worker.starting = false;
        break;
      case Reply::Kind::fault:
        return Loss{reply->text, false, reply->error};
      case Reply::Kind::limited:
        throw LimitReached(reply->text);
    }
  }
  return std::nullopt;
}

std::size_t Supervisor::count_hung_in_nvml(const GpuSet& gpus) const {
  return std::ranges::count_if(
      gpus, [&](int gpu) { return machine_->gpus.at(gpu).nvml_hung || hung_at_start_.contains(gpu); });
}

void Supervisor::blame_start(const Worker& worker, const Loss& loss) {
  if (loss.crashed && ++crashed_starts_[worker.gpus] < kTriesToStart) return;  // The next case starts another.
  const GpuSet gpus = worker.index ? GpuSet{static_cast<int>(*worker.index)} : worker.gpus;
  if (gpus.size() == 1) return faults_.add(gpus, "did not start: " + loss.message, loss.error);
  // No one GPU is to blame, and another worker would fare no better. One that met a fault earlier may be the cause.
  settle_unfinished(!gpus.empty() && faults_.any_error() ? Status::skipped : Status::failed,
                    "its worker did not start: " + loss.message, [&](const Case& subject) {
                      const std::size_t used = gpus_of(subject).size();
                      return gpus.empty() ? used == 0 : used > 1;
                    });
}

void Supervisor::blame_case(const Worker& worker, const Loss& loss) {
  schedule_.put_back(*worker.group);
  const Result& result = (*results_)[*worker.index];
  if (!loss.crashed && !result.subject.gpus.empty()) {
    faults_.add(gpus_of(result.subject), loss.message + ", in " + result.subject.name());
  }
  if (result.status == Status::unfinished) settle(*worker.index, Status::failed, loss.message);
}

void Supervisor::settle_unfinished(Status status, const std::string& message,
                                   const std::function<bool(const Case&)>& is_affected) {
  for (std::size_t index = 0; index < results_->size(); ++index) {
    const Result& result = (*results_)[index];
    if (result.status == Status::unfinished && is_affected(result.subject)) settle(index, status, message);
  }
}

void Supervisor::settle(std::size_t index, Status status, const std::string& message, std::vector<Row> rows) {
  (*results_)[index].settle(index, status, message, std::move(rows));
  observer_.on_result();
}

}  // namespace gpubench
