// Files, converted for one problem and transformed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/npy/npy.hpp"
#include "tools/cli/arrangement.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/filters.hpp"

namespace wingbeat::cli {

using Buffer = std::vector<std::byte>;

// Each is read once, since it may be a pipe.
struct Files {
  explicit Files(const RunRequest& request);

  FilterFile filters;
  WrittenProblem written;
  npy::NpyArray input;
  std::vector<int> axes;
};

struct Job {
  Arrangement arrangement;
  Buffer input;
  Buffer filters;
};

struct Result {
  Placement placement;
  Buffer buffer;
  std::optional<Statistics> statistics;
};

// Checks the data in full, with no device.
Job make_job(const Files& files, const WrittenProblem& written);

// The plan is for the arrangement's problem. The job's own operands join `bindings`.
Result transform(Job job, const Plan& plan, std::vector<Binding> bindings = {});

}  // namespace wingbeat::cli
