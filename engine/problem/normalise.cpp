#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/operator.hpp"

namespace wingbeat::engine {
namespace {

bool is_unit(const Axis& axis) { return axis.length == 1; }

bool continues(const Axis& outer, const Axis& inner) {
  return outer.input_stride == inner.length * inner.input_stride &&
         outer.output_stride == inner.length * inner.output_stride;
}

std::vector<Axis> merged(std::vector<Axis> batch, bool keeps_order) {
  std::erase_if(batch, is_unit);
  if (!keeps_order) {
    std::stable_sort(batch.begin(), batch.end(), [](const Axis& a, const Axis& b) {
      return std::abs(a.output_stride) > std::abs(b.output_stride);
    });
  }
  std::vector<Axis> result;
  for (const Axis& axis : batch) {
    if (!result.empty() && continues(result.back(), axis)) {
      result.back() = {result.back().length * axis.length, axis.input_stride, axis.output_stride};
    } else {
      result.push_back(axis);
    }
  }
  return result;
}

void merge_batch(Problem& problem, bool keeps_order) {
  const int64_t count = transform_count(problem);
  if (count > 1) {
    problem.batch = merged(std::move(problem.batch), keeps_order);
  } else {
    // No distance is ever stepped, so every spelling gets the default one.
    problem.batch = {Axis{count}};
    problem.batch = with_packed_strides(problem).batch;
  }
}

// Load and store steps count by the caller's axes. Keeping the batch in order, and an axis that was split off apart
// from it, leaves each element's row and position a sum of the new axes' indices, so that no kernel has to divide.
Problem numbered(Problem problem) {
  Ends ends = ends_of(problem);
  ends.numbering.emplace().shapes = {callers_shape(problem, Side::input), callers_shape(problem, Side::output)};
  const size_t batch_axes = problem.batch.size();
  ends.numbering->rearrangement = problem.op->simplify(problem);
  const Axis split_off = problem.batch.size() > batch_axes ? problem.batch.back() : Axis{};
  problem.batch.resize(batch_axes);
  merge_batch(problem, true);
  if (!is_unit(split_off)) {
    problem.batch.push_back(split_off);
    ends.numbering->has_new_batch_axis = true;
  }
  return with_ends(std::move(problem), std::move(ends));
}

}  // namespace

Problem normalised(Problem problem) {
  if (problem.fusion.ends) return ends_of(problem).numbering ? problem : numbered(std::move(problem));
  problem.op->simplify(problem);
  merge_batch(problem, problem.op->rows_differ(problem));
  return problem;
}

}  // namespace wingbeat::engine
