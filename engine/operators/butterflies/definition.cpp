#include "engine/operators/butterflies/definition.hpp"

#include <cmath>
#include <limits>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/list.hpp"

namespace wingbeat::engine {
namespace {

using Matrix = std::array<double, 4>;

bool chosen_base_fits(const Problem& problem, size_t axis) {
  const int64_t length = block_length(problem, axis);
  const int order = butterflies_of(problem).base.order;
  return order != 0 && length % order == 0 && is_power_of_two(length / order);
}

size_t bits_from(const Problem& problem, size_t first_axis) {
  size_t bits = 0;
  for (size_t axis = first_axis; axis < problem.axes.size(); ++axis) bits += ceil_log2(problem.axes[axis].length);
  return bits;
}

// A singular matrix gives entries that are not finite. So does one that only the rounding of its entries keeps from
// being singular, such as 0.1,0.3,0.3,0.9.
Matrix inverted(const Matrix& matrix) {
  const auto [a, b, c, d] = matrix;
  const long double diagonal = static_cast<long double>(a) * d;
  const long double difference = diagonal - static_cast<long double>(b) * c;
  const bool is_rounding = std::abs(difference) <= 4 * std::numeric_limits<double>::epsilon() * std::abs(diagonal);
  const long double determinant = is_rounding ? 0 : difference;
  const auto over = [&](double entry) { return static_cast<double>(entry / determinant); };
  return {over(d), over(-b), over(-c), over(a)};
}

void check_integers(const Problem& problem) {
  if (!is_integer(problem.type)) return;
  if (problem.round_each_stage) reject("round=stage does not apply to {}: integers are exact", name_of(problem.type));
  if (problem.scale != 1) reject("scale= does not apply to {}: integers are never scaled", name_of(problem.type));
  const bool is_unscaled = problem.norm == Norm::none || (problem.norm == Norm::backward && !problem.inverse);
  if (goes_by(problem, hadamard_operator()) && !is_unscaled) {
    reject("this hadamard needs norm=none: {} wraps, so it cannot be scaled", name_of(problem.type));
  }
}

void check_block(const Problem& problem) {
  const int64_t length = problem.axes.back().length;
  if (length % butterflies_of(problem).block != 0)
    reject("block={} must divide the last length, {}", butterflies_of(problem).block, length);
  if (problem.pad && !is_power_of_two(length)) {
    reject("pad and block= are two ways to handle a length of {}: drop one of them", length);
  }
}

[[noreturn]] void reject_width(int64_t length) {
  const int64_t block = length & -length;
  const int64_t order = 4 * (length / block);
  const std::string cures = block == 1 ? "pad" : fmt::format("block={} for a block-diagonal transform, or pad", block);
  if (block < 4) reject("no Hadamard matrix has order {}, which is no multiple of 4, for base=: use {}", length, cures);
  if (order > kMaxBaseOrder) {
    reject("hadamard of length {} needs a base of order {}, and base= ends at {}: use {}", length, order, kMaxBaseOrder,
           cures);
  }
  reject(
      "hadamard of length {} needs a base of order {}, which is not built in: give yours as base=FILE.npy, or use {}",
      length, order, cures);
}

void check_bases(const Problem& problem) {
  const Base& base = butterflies_of(problem).base;
  if (base.order != 0 && !base.matrix && !has_built_in_base(base.order)) {
    reject("no base of order {} is built in: give yours as base=FILE.npy, or leave base= out", base.order);
  }
  bool is_used = base.order == 0;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) is_used = is_used || chosen_base_fits(problem, axis);
  if (!is_used) {
    reject("base= has order {0}, so a length (after pad or block=) must be {0} times a power of two", base.order);
  }
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    const int order = base_order(problem, axis);
    if (order == 0) reject_width(block_length(problem, axis));
    if (order > 1 && problem.round_each_stage) {
      reject("round=stage needs power-of-two lengths and no base, but this has a base of order {}", order);
    }
  }
}

void check_powers_of_two(const Problem& problem) {
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (!is_power_of_two(transform_length(problem, axis))) {
      reject("{} needs power-of-two lengths, and {} is not one: add pad", name_of(&transform_of(problem)),
             problem.axes[axis].length);
    }
  }
}

void check_matrices(const Problem& problem) {
  const size_t count = butterflies_of(problem).matrices.size();
  if (count == 0) reject("structured needs matrices=a,b,c,d, or one such matrix for each stage with ';' between them");
  if (count != 1 && count != bits_from(problem, 0)) {
    reject("matrices= has {} matrices: give one, or one for each of the {} stages", count, bits_from(problem, 0));
  }
  for (size_t stage = 0; stage < count; ++stage) {
    for (const double entry : problem.inverse ? inverted(butterflies_of(problem).matrices[stage])
                                              : butterflies_of(problem).matrices[stage]) {
      if (!std::isfinite(entry)) reject("matrix {} of matrices= is singular, so there is no inverse", stage);
      const double largest = problem.compute == Scalar::f16 ? 65504 : std::numeric_limits<float>::max();
      if (limb_of(problem.compute) != Scalar::f64 && std::abs(entry) > largest) {
        reject("matrix {} of matrices= overflows {} arithmetic: use compute=f64", stage, name_of(problem.compute));
      }
    }
  }
}

}  // namespace

int64_t block_length(const Problem& problem, size_t axis) {
  const int64_t block = butterflies_of(problem).block;
  return block != 0 && axis + 1 == problem.axes.size() ? block : transform_length(problem, axis);
}

int base_order(const Problem& problem, size_t axis) {
  if (!goes_by(problem, hadamard_operator())) return 1;
  if (!chosen_base_fits(problem, axis)) return smallest_base_order(block_length(problem, axis));
  const bool is_sylvester = !butterflies_of(problem).base.matrix && is_power_of_two(butterflies_of(problem).base.order);
  return is_sylvester ? 1 : butterflies_of(problem).base.order;
}

SignMatrix base_matrix(const Problem& problem, size_t axis) {
  const bool is_callers = butterflies_of(problem).base.matrix && chosen_base_fits(problem, axis);
  const SignMatrix matrix =
      is_callers ? *butterflies_of(problem).base.matrix : built_in_base(base_order(problem, axis));
  return butterflies_of(problem).transposed != problem.inverse ? transposed(matrix) : matrix;
}

std::vector<Matrix> stage_matrices(const Problem& problem, size_t axis) {
  std::vector<Matrix> matrices;
  if (!goes_by(problem, structured_operator())) return matrices;
  for (size_t bit = bits_from(problem, axis + 1); bit < bits_from(problem, axis); ++bit) {
    const Matrix& matrix = butterflies_of(problem).matrices[butterflies_of(problem).matrices.size() == 1 ? 0 : bit];
    matrices.push_back(problem.inverse ? inverted(matrix) : matrix);
  }
  return matrices;
}

std::vector<std::array<Quad, 4>> precise_matrices(const Problem& problem, size_t axis) {
  Problem forward = problem;
  forward.inverse = false;
  std::vector<std::array<Quad, 4>> matrices;
  for (const auto& [a, b, c, d] : stage_matrices(forward, axis)) {
    const Quad determinant = Quad(a) * d - Quad(b) * c;
    matrices.push_back(problem.inverse
                           ? std::array{d / determinant, -b / determinant, -c / determinant, a / determinant}
                           : std::array<Quad, 4>{a, b, c, d});
  }
  return matrices;
}

void validate_butterfly(const Problem& problem) {
  check_integers(problem);
  if (butterflies_of(problem).block != 0) check_block(problem);
  if (goes_by(problem, hadamard_operator())) {
    check_bases(problem);
  } else {
    check_powers_of_two(problem);
  }
  if (goes_by(problem, structured_operator())) check_matrices(problem);
}

}  // namespace wingbeat::engine
