#include "engine/problem/layout.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {
namespace {

// In place, a row of reals needs room for the complex row that replaces it.
int64_t packed_extent(const Problem& problem, size_t axis, Side side) {
  const Side other = side == Side::input ? Side::output : Side::input;
  const bool makes_room =
      problem.in_place && axis + 1 == problem.axes.size() && !is_complex(problem, side) && is_complex(problem, other);
  return makes_room ? 2 * (problem.axes[axis].length / 2 + 1) : stored_extent(problem, axis, side);
}

bool is_unit(const Axis& axis) { return axis.length == 1; }

bool continues(const Axis& outer, const Axis& inner) {
  return outer.input_stride == inner.length * inner.input_stride &&
         outer.output_stride == inner.length * inner.output_stride;
}

std::vector<Axis> merged(std::vector<Axis> batch, bool keeps_order) {
  std::erase_if(batch, is_unit);
  if (!keeps_order) {
    std::ranges::stable_sort(
        batch, [](const Axis& a, const Axis& b) { return std::abs(a.output_stride) > std::abs(b.output_stride); });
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

Scalar default_compute(Scalar type) { return bytes_of(type) == 2 ? Scalar::f32 : type; }

bool is_complex(const Problem& problem, Side side) { return problem.op->element(problem, side).is_complex; }

StoredType stored_type(const Problem& problem, Side side) {
  return fused_type(problem, side, problem.op->element(problem, side));
}

int element_bytes(const Problem& problem, Side side) { return stored_type(problem, side).bytes(); }

int64_t transform_count(const Problem& problem) {
  int64_t count = 1;
  for (const Axis& axis : problem.batch) count *= axis.length;
  return count;
}

bool is_batched(const Problem& problem) {
  return std::any_of(problem.batch.begin(), problem.batch.end(), [](const Axis& axis) { return axis.length > 1; });
}

int64_t transform_length(const Problem& problem, size_t axis) { return problem.op->transform_length(problem, axis); }

int64_t stored_extent(const Problem& problem, size_t axis, Side side) {
  return problem.op->extent(problem, axis, side);
}

std::vector<int64_t> strides_of(const std::vector<Axis>& axes, Side side) {
  return collect(axes, [&](const Axis& axis) { return axis.stride(side); });
}

std::vector<Dimension> dimensions_of(const Problem& problem, Side side) {
  auto dimensions = collect(problem.batch, [&](const Axis& axis) { return Dimension{axis.length, axis.stride(side)}; });
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    dimensions.push_back({stored_extent(problem, axis, side), problem.axes[axis].stride(side)});
  }
  return dimensions;
}

Problem with_packed_strides(Problem problem) {
  for (const Side side : kSides) {
    int64_t stride = 1;
    for (size_t axis = problem.axes.size(); axis-- > 0;) {
      problem.axes[axis].stride(side) = stride;
      stride *= packed_extent(problem, axis, side);
    }
    for (size_t axis = problem.batch.size(); axis-- > 0;) {
      problem.batch[axis].stride(side) = stride;
      stride *= std::max<int64_t>(problem.batch[axis].length, 1);
    }
  }
  return problem;
}

ByteSpan byte_span(const Problem& problem, Side side) {
  if (transform_count(problem) == 0 || !has_buffer(problem, side)) return {};
  ByteSpan elements{0, 1};
  for (const Dimension& dimension : dimensions_of(problem, side)) {
    const int64_t reach = (dimension.extent - 1) * dimension.stride;
    elements.first += std::min<int64_t>(reach, 0);
    elements.size += std::abs(reach);
  }
  const int bytes = element_bytes(problem, side);
  return {elements.first * bytes, elements.size * bytes};
}

double total_scale(const Problem& problem) { return static_cast<double>(problem.op->scale(problem)); }

Problem normalised(Problem problem) {
  if (problem.fusion.ends) return ends_of(problem).numbering ? problem : numbered(std::move(problem));
  problem.op->simplify(problem);
  merge_batch(problem, problem.op->rows_differ(problem));
  return problem;
}

}  // namespace wingbeat::engine
