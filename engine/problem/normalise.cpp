#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/problem/fusion.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/ntt.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {
namespace {

bool is_unit(const Axis& axis) { return axis.length == 1; }

void split_into_blocks(Problem& problem) {
  Axis& last = problem.axes.back();
  const int64_t block = std::exchange(problem.block, 0);
  problem.batch.push_back({last.length / block, block * last.input_stride, block * last.output_stride});
  last.length = block;
}

void drop_unit_segments(Problem& problem) {
  Convolution& convolution = *problem.convolution;
  for (auto axis = std::ssize(problem.axes) - (problem.op == Operator::rfft ? 1 : 0); axis-- > 0;) {
    if (!is_unit(problem.axes[axis]) || convolution.segment[axis] > 1 || problem.axes.size() == 1) continue;
    problem.axes.erase(problem.axes.begin() + axis);
    convolution.filter.erase(convolution.filter.begin() + axis);
    convolution.segment.erase(convolution.segment.begin() + axis);
  }
}

// A cosine or sine transform of one point scales it, extend= repeats it, and rfft's last axis is the one that turns
// reals into pairs.
void drop_identity_axes(Problem& problem) {
  std::vector<Axis>& axes = problem.axes;
  if (problem.convolution) {
    drop_unit_segments(problem);
  } else if (problem.op == Operator::rfft) {
    axes.erase(std::remove_if(axes.begin(), axes.end() - 1, is_unit), axes.end() - 1);
  } else if (problem.op == Operator::fft || is_butterfly(problem.op) ||
             (problem.op == Operator::ntt && problem.ntt.extend == 1)) {
    std::erase_if(axes, is_unit);
    if (axes.empty()) axes.push_back({1, 1, 1});
  }
}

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

void split_and_drop_axes(Problem& problem) {
  problem = with_standard_spelled_out(std::move(problem));
  if (problem.block != 0) split_into_blocks(problem);
  drop_identity_axes(problem);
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

// Each element's row and position stay sums of the new axes' indices, so that no kernel has to divide.
Problem numbered(Problem problem) {
  Ends ends = ends_of(problem);
  ends.numbering.emplace().shapes = {callers_shape(problem, Side::input), callers_shape(problem, Side::output)};
  const size_t batch_axes = problem.batch.size();
  const bool is_slower = problem.block > 1;
  split_and_drop_axes(problem);
  const Axis split_off = problem.batch.size() > batch_axes ? problem.batch.back() : Axis{};
  problem.batch.resize(batch_axes);
  merge_batch(problem, true);
  if (!is_unit(split_off)) {
    problem.batch.push_back(split_off);
    ends.numbering->split = is_slower ? Numbering::Split::slower : Numbering::Split::faster;
  }
  return with_ends(std::move(problem), std::move(ends));
}

}  // namespace

Problem normalised(Problem problem) {
  if (problem.fusion.ends) return ends_of(problem).numbering ? problem : numbered(std::move(problem));
  split_and_drop_axes(problem);
  merge_batch(problem, problem.ntt.moduli.size() > 1 || (problem.convolution && problem.convolution->filters > 1));
  return problem;
}

}  // namespace wingbeat::engine
