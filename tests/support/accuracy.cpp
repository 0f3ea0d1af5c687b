#include "tests/support/accuracy.hpp"

#include <algorithm>
#include <cstring>

#include "engine/math/integers.hpp"
#include "engine/problem/layout.hpp"
#include "tests/support/butterfly_reference.hpp"
#include "tests/support/job_reference.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::testing {
namespace {

using engine::Problem;
using engine::Scalar;

double stage_count(const Problem& problem) {
  double stages = 0;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) stages += std::log2(mixed_length(problem, axis));
  return stages;
}

// How many times the plain bound the arithmetic may lose. docs/problems.md gives the reasons.
double growth(const Problem& problem, std::string_view mapping) {
  const auto uses = [&](std::string_view algorithm) { return mapping.find(algorithm) != std::string_view::npos; };
  if (!engine::is_butterfly(problem))
    return problem.compute != Scalar::f16 && (uses("bluestein") || uses("rader")) ? 2 : 1;
  if (via(problem) == Via::structured) return 1 + stage_count(problem) / 4;
  if (via(problem) != Via::hadamard) return 4;
  double terms = 0;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) terms += engine::base_order(problem, axis) - 1;
  return 1 + std::sqrt(terms) / 8;
}

// How many times a transform's error bound a convolution may lose. docs/convolution.md gives the reasons.
double convolution_growth(const Problem& problem) {
  if (!convolution_of(problem)) return is_job(problem) ? 2 : 1;
  if (via(problem) != Via::subset_zeta && via(problem) != Via::superset_zeta) return 2;
  const auto points = static_cast<double>(engine::product_of(engine::lengths_of(problem.axes)));
  const auto taps = static_cast<double>(engine::product_of(convolution_of(problem)->filter));
  return 2 * std::sqrt(points * std::pow(0.75, std::floor(std::log2(taps))));
}

// What the lossy design points cost, as docs/mappings.md states it.
struct Loss {
  double factor = 1;
  double tensor_stages = 0;
};

Loss loss_of(const engine::Schedule& schedule) {
  Loss loss;
  for (const engine::LaunchPlan& launch : schedule.launches) {
    for (const engine::PassPlan& pass : launch.passes) {
      for (const engine::StagePlan& stage : pass.stages) {
        for (const engine::Operation& step : stage.operations) {
          if (step.twiddles == engine::Twiddles::recurrence)
            loss.factor = std::max(loss.factor, 1 + stage.layout.radix / 8.0);
          if (step.kind == engine::Operation::Kind::tensor_dft) ++loss.tensor_stages;
        }
      }
    }
  }
  if (schedule.multiply == engine::Multiply::gauss) loss.factor *= 1.5;
  return loss;
}

// A Fourier transform's intermediates are wider than its data, and fit within the margin of its one rounding.
double rounding_count(const engine::Blueprint& blueprint) {
  if (!engine::is_butterfly(blueprint.problem)) return 1;
  size_t passes = 0;
  for (const engine::LaunchPlan& launch : blueprint.schedule.launches) passes += launch.passes.size();
  return static_cast<double>(std::max<size_t>(passes, 1));
}

}  // namespace

bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

double unit_roundoff(Scalar type) {
  if (type == Scalar::f16) return 0x1p-11;
  if (type == Scalar::bf16) return 0x1p-8;
  return type == Scalar::f32 ? 0x1p-24 : 0x1p-53;
}

double error_bound(const engine::Blueprint& blueprint, double rounding_error) {
  const Problem& problem = blueprint.problem;
  if (engine::is_integer(problem.type)) return 0;
  const Loss loss = loss_of(blueprint.schedule);
  const double factor = growth(problem, blueprint.mapping) * convolution_growth(problem) * loss.factor;
  if (problem.compute == Scalar::f16) return 4e-3 * factor;
  const double arithmetic =
      (problem.type == Scalar::f64 ? 7e-16 : 3.5e-7) * factor + 4e-4 * std::sqrt(loss.tensor_stages);
  if (problem.round_each_stage) return arithmetic + std::sqrt(stage_count(problem) + 1) * unit_roundoff(problem.type);
  // A result that overflows its type has no finite rounding error, and must not be excused by that.
  return arithmetic + (std::isfinite(rounding_error) ? 1.5 * rounding_error * rounding_count(blueprint) : 0);
}

}  // namespace wingbeat::testing
