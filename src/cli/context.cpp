// The keys of a result's context.
#include <fmt/ranges.h>

#include <array>

#include "cli/conclusion.hpp"
#include "cli/formats.hpp"
#include "harness/system/facts.hpp"

namespace gpubench {
namespace {

// In the order of their enumerations.
constexpr std::array kResources{"memory", "cache", "host_link", "peer_link", "host"};
constexpr std::array kAxisKinds{"size", "count", "choice", "gpu"};
constexpr std::array kUnitNames{"bytes_per_second", "seconds",  "bytes", "fraction", "ratio", "count", "flag",
                                "celsius",          "megahertz"};

template <class Named>
std::string names_of(const std::vector<Named>& items) {
  std::string names;
  for (const Named& item : items) names.append(names.empty() ? "" : ",").append(item.name);
  return names;
}

void add_counters(Facts& facts, const std::string& prefix, const std::vector<Counter>& counters) {
  Section{&facts, prefix}.add("counters", names_of(counters));
  for (const Counter& counter : counters) {
    const Section section{&facts, prefix + "counter." + counter.name + "."};
    section.add("unit", kUnitNames.at(static_cast<std::size_t>(counter.unit)));
    section.add("title", counter.title);
    section.add("meaning", counter.meaning);
    if (!counter.mark) continue;
    section.add("doubt", counter.mark->meaning);
    section.add("doubt_when", counter.mark->at_zero ? "zero" : "nonzero");
  }
}

void add_declarations(Facts& facts, const Experiment& experiment) {
  const std::string prefix = "experiment." + experiment.name + ".";
  const Section section{&facts, prefix};
  section.add("question", experiment.question);
  section.add("resource", kResources.at(static_cast<std::size_t>(experiment.resource)));
  section.add("clock", experiment.clock == Clock::wall ? "wall" : "device");
  section.add("figure", experiment.figure.name);
  if (experiment.rivals) section.add("baseline", experiment.methods.front().name);
  section.add("limit", experiment.limit);
  add_counters(facts, prefix, experiment.counters);

  section.add("axes", names_of(experiment.axes()));
  for (const Axis& axis : experiment.axes()) {
    const Section of_axis{&facts, prefix + "axis." + axis.name + "."};
    of_axis.add("kind", kAxisKinds.at(static_cast<std::size_t>(axis.kind)));
    of_axis.add("default", axis.omitted);
    of_axis.add("title", axis.title);
    of_axis.add("choices", fmt::to_string(fmt::join(axis.choices, ",")));
  }

  section.add("methods", names_of(experiment.methods));
  for (const Method& method : experiment.methods) {
    const Section of_method{&facts, prefix + "method." + method.name + "."};
    of_method.add("about", method.about);
    of_method.add("call", method.call);
    of_method.add("caveat", method.caveat);
    if (method.holds_gpu) of_method.add("holds_gpu", true);
  }
}

void add_winner(Facts& facts, const Experiment& experiment, const Winner& winner) {
  const auto range = [](const std::vector<double>& gains) {
    return gains.empty() ? "" : fmt::format("{:.4f},{:.4f}", std::ranges::min(gains), std::ranges::max(gains));
  };
  const Section section{&facts, "experiment." + experiment.name + ".winner"};
  section.add("", winner.method->name);
  section.add(".best_in", winner.best_in);
  section.add(".jobs", winner.over_rest.size());
  section.add(".over_baseline", range(winner.over_baseline));
  section.add(".over_rest", range(winner.over_rest));
}

}  // namespace

void publish_context(const Machine& machine, const Options& options, const Results& results, const RunEnd& end) {
  Facts facts = machine_facts(machine, options.request.gpus);
  const Section run{&facts, ""};
  run.add("format", 1);
  run.add("version", GPUBENCH_VERSION);
  run.add("build_type", GPUBENCH_BUILD_TYPE);
  run.add("complete", end.complete);
  run.add("suite", options.suite_name);
  run.add("filter", options.request.filter);
  run.add("chosen_gpus", options.chosen_gpus);
  run.add("chosen_axes", fmt::to_string(fmt::join(options.chosen_axes, " ")));
  run.add("interleaved", options.run.interleave == Interleave::all);
  run.add("rivals_interleaved", options.run.interleave != Interleave::none);
  run.add("seconds", fmt::format("{:.3f}", end.seconds));
  double timed_seconds = 0;
  for (const Result& result : results) timed_seconds += result.timed_seconds;
  run.add("timed_seconds", fmt::format("{:.3f}", timed_seconds));

  add_counters(facts, "", common_counters());
  for (const std::span<const Result> own : by_experiment(results)) {
    const Experiment& experiment = *own.front().subject.experiment;
    add_declarations(facts, experiment);
    if (const std::optional<Winner> winner = winner_of(own)) add_winner(facts, experiment, *winner);
  }
  for (const auto& [key, value] : facts) {
    if (auto* const known = benchmark::internal::GetGlobalContext()) known->erase("gpubench." + key);
    benchmark::AddCustomContext("gpubench." + key, value);
  }
}

}  // namespace gpubench
