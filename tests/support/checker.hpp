// Runs plans between guard bytes, on poisoned output and workspace, and holds them to the reference.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/runtime/plan.hpp"
#include "tests/support/residues.hpp"

namespace wingbeat::testing {

// One side's scalars, in Layout's packed order. Integers are carried as scalars.hpp says.
using Values = std::vector<double>;

// Uniform in [-1, 1), exact in the problem's type, and equal wherever inputs overlap. Integers take their whole range,
// except that those of an ntt are residues of this `kind`.
Values seeded_input(const engine::Problem& problem, uint64_t seed, ResidueKind kind = ResidueKind::uniform);

engine::Plan make_plan(const std::shared_ptr<engine::Device>& device, std::string_view problem,
                       std::string_view mapping = {});

// The default plan for the filters of a convolution. It must not outlive that one's device.
engine::Plan preparer_of(const engine::Plan& plan);

std::vector<std::byte> stored_bytes(engine::Scalar type, const Values& values);

struct RunOptions {
  bool misaligned = false;  // Input and output sit one scalar past an aligned address.
  std::function<void(const engine::Operands&)>
      execute{};  // Replaces executing on the default stream and waiting for it.
};

// Throws if a byte outside the output changed. A convolution gets its seeded_filters().
Values run(const engine::Plan& plan, const Values& input, const RunOptions& options = {});

struct Case {
  std::string problem;
  std::string mapping{};  // Empty for the default.
  bool misaligned = false;
  uint64_t seed = 1;
  bool worst_case = false;    // An ntt also runs on extreme operands, and on the largest.
  bool with_starter = false;  // A starter kernel must give the same bits, if there is one for the plan.
};

struct Outcome {
  std::string problem;
  std::string mapping;  // The one that ran.
  double error = 0;
  double bound = 0;
  std::string fault;  // What was thrown, if anything.
  bool had_starter = false;

  bool passed() const { return fault.empty() && error <= bound; }
  std::string text() const;
};

// Compares `output` with the reference for `input`. Integers must be exact, and their error is the count of wrong
// values. round=stage must give the staged reference, but for the roundings of a scale.
Outcome judge(const engine::Plan& plan, const Values& input, const Values& output);

// Plans, runs and judges. It does not throw.
Outcome check(const std::shared_ptr<engine::Device>& device, const Case& request);

// The same on all cores.
std::vector<Outcome> check_all(const std::shared_ptr<engine::Device>& device, const std::vector<Case>& cases);

}  // namespace wingbeat::testing
