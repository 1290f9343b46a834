#include "cli/program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "cli/console.hpp"
#include "cli/output.hpp"
#include "host/stopwatch.hpp"
#include "run/bridge.hpp"
#include "run/interrupt.hpp"
#include "run/outlet.hpp"
#include "run/supervisor.hpp"

namespace gpubench {
namespace {

using Status = Result::Status;

/// One line on a terminal that says what is being measured.
class ProgressLine {
 public:
  explicit ProgressLine(const Results& results) : results_(&results) {}

  void show(const Case& subject, const std::string& progress) {
    if (!enabled_ || (shown_ && since_.seconds() < 0.1)) return;
    const std::size_t left = count(*results_, Status::unfinished);
    standard_error().write(fmt::format("\r\x1b[K[{}/{}] {:.66}", results_->size() - left, results_->size(),
                                       progress.empty() ? subject.name() : subject.experiment->name + ": " + progress));
    shown_ = true;
    since_ = {};
  }

  void clear() {
    if (std::exchange(shown_, false)) standard_error().write("\r\x1b[K");
  }

 private:
  const Results* results_;
  bool enabled_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Stopwatch since_;
};

/// Where there is no GPU, cases are still planned for the first, so that they can be listed or refused by name.
void choose_gpus(Request& request, const Machine& machine) {
  for (const Gpu& gpu : machine.gpus) request.models.push_back(gpu.name);
  if (request.gpus.empty()) {
    for (int index = 0; index < std::max<int>(static_cast<int>(machine.gpus.size()), 1); ++index)
      request.gpus.push_back(index);
  }
}

void require_visible(const std::vector<int>& gpus, const Machine& machine) {
  for (const int gpu : gpus) {
    if (machine.gpus.empty() || gpu < std::ssize(machine.gpus)) continue;
    throw UsageError(fmt::format("there is no GPU {}; choose from 0 to {}", gpu, machine.gpus.size() - 1));
  }
}

/// Ordinary benchmarks have no axes and belong to no suite but `all`.
bool runs_ordinary(const Request& request) {
  return request.suite == Suite::all && request.axes.empty() && count_benchmarks(request.filter) > 0;
}

Results plan_results(const Experiments& experiments, const Request& request, const Machine& machine) {
  require_visible(request.gpus, machine);
  Results results;
  for (Case& subject : plan(experiments, request)) {
    require_visible(subject.gpus, machine);
    results.push_back({std::move(subject)});
  }
  if (!results.empty() || runs_ordinary(request)) return results;
  const auto matches = [&](Suite suite, const std::vector<int>& gpus) {
    return !plan(experiments, {suite, gpus, {}, request.filter}).empty();
  };
  std::string remedy = "--benchmark_list_tests shows the names";
  if (matches(request.suite, {0, 1}) && request.gpus.size() < 2) {
    remedy = "those need two GPUs, or --axis=peer=0 to pair a GPU with itself";
  } else if (request.suite != Suite::burn_in && matches(Suite::burn_in, request.gpus)) {
    remedy = "--suite=burn_in has some";
  }
  throw UsageError(fmt::format("no case of this suite matches '{}'; {}", request.filter, remedy));
}

[[noreturn]] void refuse_without_a_gpu(const Machine& machine) {
  const std::optional<std::string> limit = machine.driver_cuda_version > 0 ? tight_limit() : std::nullopt;
  if (limit) throw LimitReached("CUDA did not start: " + *limit);
  throw NoGpu(machine.gpu_problem + ". --benchmark_filter=H2H runs without a GPU");
}

/// One GPU that starts is enough, or one that is only busy: the cases of the others then fail, each with the cause.
void require_a_gpu(const Results& results, const Machine& machine) {
  std::string problem;
  for (const Result& result : results) {
    for (const int index : result.subject.gpus) {
      if (machine.gpus.empty()) refuse_without_a_gpu(machine);
      const Gpu& gpu = machine.gpus.at(index);
      if (gpu.status == GpuStatus::ok || gpu.status == GpuStatus::busy) return;
      if (problem.empty()) problem = fmt::format("GPU {} {}; see what nvidia-smi says", index, gpu.problem);
    }
  }
  if (!problem.empty()) throw NoGpu(problem);
}

void require_written(const Outlet& out) {
  if (out.error() != 0)
    throw UsageError(fmt::format("cannot write to standard output: {}", std::strerror(out.error())));
}

bool wants_colour(const Options& options) {
  return options.colour.value_or(isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr);
}

int measure(const Options& options, const Experiments& experiments, Inspector& inspector, Results& results,
            const Stopwatch& since_start) {
  const Machine& machine = inspector.machine();
  std::optional<OutputFile> file;
  if (!options.out.empty()) file.emplace(options.out);
  if (machine.gpus.empty()) require_a_gpu(results, machine);
  Supervisor supervisor(options.run, experiments, inspector, results);
  supervisor.start(options.request.gpus);
  catch_stop_signals();
  require_a_gpu(results, machine);

  Outlet out(STDOUT_FILENO);
  ProgressLine progress(results);
  Console console(machine, options.request.gpus, results, wants_colour(options));
  const auto show = [&](const std::string& text) {
    if (options.format != "console" || text.empty()) return;
    progress.clear();
    out.write(text);
    if (out.error() != 0) request_stop(SIGPIPE);
  };
  show(console.header());
  supervisor.run({[&](const Case& subject, const std::string& text) { progress.show(subject, text); },
                  [&] { show(console.advance()); }});
  progress.clear();
  inspector.read_again();
  Report report;
  for (const Result& result : results) {
    if (!result.rows.empty()) report.push_back(result.rows);
  }

  std::string ordinary;
  RunEnd end{false, since_start.seconds()};
  const auto render = [&](const std::string& format, bool aggregates_only) {
    if (format != "console") return (format == "json" ? to_json : to_csv)(report, aggregates_only);
    Console plain(machine, options.request.gpus, results, false);
    const std::string tables = plain.advance();
    return plain.header() + tables + ordinary + plain.finish(end);
  };
  // They run in this process, and may hang or end it. Any earlier, a context of theirs would keep the workers off a GPU
  // in exclusive mode.
  const bool ordinary_wanted = runs_ordinary(options.request);
  if (ordinary_wanted && stop_signal() == 0) {
    publish_context(machine, options, results, end);
    if (file && !report.empty()) file->save(render(options.out_format, options.aggregates_only));
    supervisor.dismiss_workers();
    Report own;
    run_benchmarks(options.request.filter, [&](const std::vector<Row>& rows) { own.push_back(rows); });
    ordinary = ordinary_table(own);
    show(ordinary);
    report.insert(report.begin(), own.begin(), own.end());
  }

  end = {count(results, Status::unfinished) == 0 && (!ordinary_wanted || !ordinary.empty()), since_start.seconds()};
  publish_context(machine, options, results, end);
  if (file && (!report.empty() || !file->exists())) file->save(render(options.out_format, options.aggregates_only));
  out.write(options.format == "console"
                ? console.finish(end)
                : render(options.format, options.aggregates_only || options.display_aggregates_only));
  out.flush();
  supervisor.dismiss_workers();
  if (file) file->close();
  require_written(out);
  return std::ranges::any_of(report, [](const std::vector<Row>& rows) { return has_failed(rows.front()); }) ? 1 : 0;
}

int run(Options options, const Experiments& experiments) {
  const Stopwatch since_start;
  initialize_benchmark(options.run.flags);
  Inspector inspector(options.run.timeout_seconds);
  const Machine& machine = inspector.machine();
  choose_gpus(options.request, machine);
  Results results = plan_results(experiments, options.request, machine);

  if (options.list) {
    Outlet out(STDOUT_FILENO);
    std::string names = runs_ordinary(options.request) ? list_benchmarks(options.request.filter) : "";
    for (const Result& result : results) names += result.subject.full_name() + "\n";
    out.write(names);
    out.flush();
    require_written(out);
    return 0;
  }
  if (machine.gpus.empty()) options.request.gpus.clear();
  return measure(options, experiments, inspector, results, since_start);
}

int complain(const std::exception& error, int exit_code) {
  standard_error().write(fmt::format("gpubench: {}\n", error.what()));
  standard_error().flush();
  return exit_code;
}

}  // namespace

int run_program(int argc, char** argv) {
  // A closed pipe or a limit on file size is then an error from write, and the results can still be saved.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // Ignored, as a parent may leave it, it would hide how a worker ended.
  try {
    if (play_role(argc, argv)) return 0;
    const std::optional<Options> options = parse_options(argc, argv);
    const int exit_code = options ? run(*options, registered_experiments()) : 0;
    standard_error().flush();
    if (const int signal = stop_signal()) {
      std::signal(signal, SIG_DFL);  // Dying of the signal tells a shell loop to stop too.
      std::raise(signal);
    }
    return exit_code;
  } catch (const UsageError& error) {
    return complain(error, 2);
  } catch (const NoGpu& error) {
    return complain(error, 3);
  } catch (const std::exception& error) {
    return complain(error, 1);
  }
}

}  // namespace gpubench
