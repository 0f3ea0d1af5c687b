// Finds a problem's quickest mapping by measuring. It never sees the caller's data or streams.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/mapping/mapping.hpp"
#include "engine/problem/problem.hpp"
#include "engine/runtime/tuning/results.hpp"

namespace wingbeat::engine {

// Small changes to a mapping's options, whose effect the cost model is least sure of.
struct Neighbour {
  Mapping mapping;
  bool needs_compiling = true;  // Otherwise only a launch argument differs.
};

// The likeliest gains come first. Some are not valid, and some change nothing.
std::vector<Neighbour> neighbours_of(const Mapping& mapping);

// Admits a mapping that passes the validator, and differs from those before it in its kernels or their arguments.
class Novelty {
 public:
  Novelty(Problem form, const DeviceSpec& spec) : form_(std::move(form)), spec_(spec) {}

  bool admits(const Mapping& mapping);

 private:
  Problem form_;
  DeviceSpec spec_;
  std::set<std::string> offered_;
  std::set<std::string> effects_;
};

struct Trial {
  enum class Status {
    right,   // Its output is the one that most formulas agree on.
    wrong,   // It computes something else. That is a bug, and is logged as an error.
    failed,  // It could not be compiled, loaded, given its workspace or timed.
  };

  std::string mapping;
  Status status = Status::right;
  std::string fault;  // Unless it is right.
  double seconds = 0;
  double predicted_seconds = 0;
  KernelResources resources;
  bool is_finalist = false;  // It was timed again, in turns with the others and the default.
};

// "right", "wrong" or "failed".
std::string_view name_of(Trial::Status status);

struct TuneOptions {
  // Compiles that outlast it are called off. The default, the incumbents and a second formula are measured anyway.
  double seconds = 10;
  size_t jobs = 0;  // Compiles at once. Zero suits the machine.
  size_t most_candidates = std::numeric_limits<size_t>::max();
  std::vector<std::string> incumbents;  // Mappings that go to the final whatever their rank and first timing.
  // Called on the caller's thread after each trial. A later trial may still show this one to be wrong.
  std::function<void(const Trial&)> on_trial;
};

struct TuneReport {
  std::vector<Trial> trials;     // In the order of starting, so the default is first.
  std::optional<Tuning> result;  // Nothing if the outputs disagree, or no second formula could be run.
  double elapsed_seconds = 0;
  std::string storing_fault;  // Why tune_and_keep could not store the result, if it could not.
};

// Rejects what is not a positive, finite number of seconds.
void check_budget(double seconds);

// The default wins unless it is wrong or clearly beaten.
TuneReport tune(const std::shared_ptr<Device>& device, const Problem& problem, const TuneOptions& options);

// Measures the stored mapping among the rest, and stores the winner in the tuning file.
TuneReport tune_and_keep(const std::shared_ptr<Device>& device, const Problem& problem, TuneOptions options);

}  // namespace wingbeat::engine
