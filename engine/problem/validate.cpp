#include "engine/problem/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "engine/common/error.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/operator.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

int log2_max_elements(const Problem& problem) { return kLog2MaxElements - (bytes_of(problem.type) > 8 ? 1 : 0); }
int64_t max_elements(const Problem& problem) { return int64_t{1} << log2_max_elements(problem); }

void check_type(const Problem& problem) {
  const std::span<const Scalar> types = problem.op->facts.types;
  if (std::ranges::find(types, problem.type) == types.end()) {
    const auto names = collect(types.first(types.size() - 1), [](Scalar type) { return name_of(type); });
    const std::string_view inner = problem.op->inner_name();
    reject("{} does not take {} data: use {} or {}", inner.empty() ? name_of(problem.op) : inner, name_of(problem.type),
           fmt::join(names, ", "), name_of(types.back()));
  }
  if (is_integer(problem.type) && problem.compute != problem.type)
    reject("compute= does not apply to {} data, which computes in itself", name_of(problem.type));
}

void check_span(const Problem& problem, Side side) {
  int64_t room = max_elements(problem) - 1;
  for (const auto& [extent, stride] : dimensions_of(problem, side)) {
    const int64_t steps = std::max<int64_t>(extent - 1, 0);
    const int64_t widest = steps == 0 ? max_elements(problem) : room / steps;
    if (stride > widest || stride < -widest) {
      reject("{}= and {}= reach over more than 2^{} elements, which is the limit", stride_option(side),
             distance_option(side), log2_max_elements(problem));
    }
    room -= steps * std::abs(stride);
  }
}

void refuse(Overlap overlap, std::string_view clash, std::string_view cure) {
  if (overlap == Overlap::found) reject("{}: {}", clash, cure);
  if (overlap == Overlap::undecided) reject("the strides interleave too finely to rule out that {}: {}", clash, cure);
}

}  // namespace

void check_element_count(const Problem& problem, std::vector<int64_t> factors) {
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) factors.push_back(transform_length(problem, axis));
  int64_t count = 1;
  for (const int64_t factor : factors) {
    if (factor > max_elements(problem) / count) {
      reject("the shape and batch= make more than 2^{} elements, which is the limit", log2_max_elements(problem));
    }
    count *= std::max<int64_t>(factor, 1);
  }
}

void check_same_layout(const Problem& problem) {
  for (const std::vector<Axis>* axes : {&problem.axes, &problem.batch}) {
    for (const Axis& axis : *axes) {
      if (axis.length > 1 && axis.input_stride != axis.output_stride) {
        reject(
            "inplace needs one layout on both sides, but an input stride is {} where the output's is {}: give istride= "
            "and ostride= the same values, and idist= and odist= too",
            axis.input_stride, axis.output_stride);
      }
    }
  }
}

// Counts in reals throughout. Each row along the last axis is transformed where it lies, whatever the others do.
void check_real_rows(const Problem& problem) {
  std::vector<Dimension> real = dimensions_of(problem, problem.inverse ? Side::output : Side::input);
  const std::vector<Dimension> complex = dimensions_of(problem, problem.inverse ? Side::input : Side::output);
  const Dimension real_row = real.back();
  real.pop_back();
  for (size_t axis = 0; axis < real.size(); ++axis) {
    if (real[axis].extent > 1 && real[axis].stride != 2 * complex[axis].stride) {
      reject(
          "an inplace rfft needs real and complex rows that start at the same bytes, but they are {} reals and {} "
          "pairs "
          "apart: make each real stride and distance, except the last axis's, twice the complex one",
          real[axis].stride, complex[axis].stride);
    }
  }
  const Dimension pairs{complex.back().extent, 2 * complex.back().stride};
  refuse(overlap_between_rows(real, {real_row}, {pairs, {2, 1}}), "one row's reals overlap another row's spectrum",
         "move the rows apart, or drop inplace");
}

void validate_shape(const Problem& problem) {
  if (problem.axes.size() > kMaxRank) {
    reject("the shape has {} axes, and the limit is {}", problem.axes.size(), kMaxRank);
  }
  if (problem.batch.size() > kMaxBatchAxes) {
    reject("batch= has {} axes, and the limit is {}: merge those that are contiguous", problem.batch.size(),
           kMaxBatchAxes);
  }
  for (const Axis& axis : problem.axes) {
    if (axis.length < 1) reject("the shape has a length of {}: every length must be at least 1", axis.length);
    if (axis.length > int64_t{1} << kLog2MaxLength) {
      reject("the shape has a length of {}, and the limit is 2^{}", axis.length, kLog2MaxLength);
    }
  }
  for (const Axis& axis : problem.batch) {
    if (axis.length < 0) reject("batch= has a count of {}: a count cannot be negative", axis.length);
  }
  check_type(problem);
}

void validate_definition(const Problem& problem) {
  validate_shape(problem);
  check_element_count(problem, lengths_of(problem.batch));
  problem.op->check(problem);
  validate_precision(problem);
  validate_fusion(problem);
}

void validate_layout(const Problem& problem) {
  for (const Side side : kSides) check_span(problem, side);
  refuse(self_overlap(dimensions_of(problem, Side::output)), "the output overlaps itself",
         "choose ostride= and odist= so that each step clears all that the smaller steps cover");
  if (problem.in_place) problem.op->check_in_place(problem);
  // Last, because a caller who takes the batch from a file wants to hear of every other fault first.
  problem.op->check_batch(problem);
}

}  // namespace wingbeat::engine
