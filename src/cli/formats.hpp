#pragma once

#include <string>

#include "cli/options.hpp"
#include "harness/system/machine.hpp"
#include "run/result.hpp"

namespace gpubench {

struct RunEnd {
  bool complete;
  double seconds;
};

/// Adds the `gpubench.` keys to Google Benchmark's context, in place of any that it holds.
void publish_context(const Machine& machine, const Options& options, const Results& results, const RunEnd& end);

/// The rows of each benchmark.
using Report = std::vector<std::vector<Row>>;

std::string to_json(const Report& report, bool aggregates_only);
std::string to_csv(const Report& report, bool aggregates_only);

}  // namespace gpubench
