#include "engine/problem/validate.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/problem/butterflies.hpp"
#include "engine/problem/convolution.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/ntt.hpp"
#include "engine/problem/overlap.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

int log2_max_elements(const Problem& problem) { return kLog2MaxElements - (bytes_of(problem.type) > 8 ? 1 : 0); }
int64_t max_elements(const Problem& problem) { return int64_t{1} << log2_max_elements(problem); }

void check_extension(const Problem& problem) {
  const int64_t extend = problem.ntt.extend;
  const int64_t limit = int64_t{1} << kLog2MaxLength;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (extend > limit || transform_length(problem, axis) > limit) {
      reject("extend={} takes a length of {} past the limit, 2^{}", extend, problem.axes[axis].length, kLog2MaxLength);
    }
  }
}

void check_element_count(const Problem& problem, std::vector<int64_t> factors) {
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    factors.push_back(transform_length(problem, axis));
    if (problem.convolution) factors.push_back(segmentation(problem, axis).count);
  }
  int64_t count = 1;
  for (const int64_t factor : factors) {
    if (factor > max_elements(problem) / count) {
      reject("the shape and batch= make more than 2^{} elements, which is the limit", log2_max_elements(problem));
    }
    count *= std::max<int64_t>(factor, 1);
  }
}

void check_arithmetic(const Problem& problem) {
  if (problem.op == Operator::ntt) return;
  if (problem.type == Scalar::u256) reject("{} does not take u256 data, which is for ntt alone", name_of(problem.op));
  if (is_integer(problem.type)) {
    if (!is_butterfly(problem.op) || problem.op == Operator::structured) {
      reject("{} does not take {} data: use f16, bf16, f32 or f64", name_of(problem.op), name_of(problem.type));
    }
    if (problem.compute != problem.type)
      reject("compute= does not apply to {} data, which computes in itself", name_of(problem.type));
  }
}

void check_staged_fft(const Problem& problem) {
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (is_power_of_two(transform_length(problem, axis))) continue;
    reject("round=stage needs power-of-two lengths, and {} is not one: add pad", problem.axes[axis].length);
  }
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

void check_in_place(const Problem& problem) {
  if (problem.convolution) return check_same_layout(problem);
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (transform_length(problem, axis) != problem.axes[axis].length) {
      reject("inplace needs one size on both sides, but {} takes {} to {}: drop one of the two options",
             problem.ntt.extend > 1 ? "extend=" : "pad", problem.axes[axis].length, transform_length(problem, axis));
    }
  }
  if (problem.op == Operator::rfft) {
    check_real_rows(problem);
  } else {
    check_same_layout(problem);
  }
}

}  // namespace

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
    if (problem.op == Operator::dct1 && axis.length < 2) reject("dct1 needs every length to be at least 2");
  }
  for (const Axis& axis : problem.batch) {
    if (axis.length < 0) reject("batch= has a count of {}: a count cannot be negative", axis.length);
  }
}

void validate_definition(const Problem& problem) {
  validate_shape(problem);
  check_extension(problem);
  check_element_count(problem, lengths_of(problem.batch));
  if (convolves(problem)) check_element_count(problem, {prepared_rows(problem)});
  if (problem.op == Operator::ntt) validate_ntt(problem);
  if (is_butterfly(problem.op)) validate_butterfly(problem);
  check_arithmetic(problem);
  validate_precision(problem);
  validate_fusion(problem);
  if (problem.op == Operator::fft && problem.round_each_stage) check_staged_fft(problem);
  if (problem.centered && problem.op != Operator::fft) {
    reject("option 'centered' applies only to fft, not to {}", name_of(problem.op));
  }
}

void validate_layout(const Problem& problem) {
  for (const Side side : kSides) check_span(problem, side);
  refuse(self_overlap(dimensions_of(problem, Side::output)), "the output overlaps itself",
         "choose ostride= and odist= so that each step clears all that the smaller steps cover");
  if (problem.in_place) check_in_place(problem);
  // Last, because a caller who takes the batch from a file wants to hear of every other fault first.
  if (problem.op == Operator::ntt) validate_ntt_batch(problem);
}

}  // namespace wingbeat::engine
