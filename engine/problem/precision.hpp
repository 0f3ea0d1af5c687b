// The options that choose the arithmetic: compute=, accuracy=, widths= and instrument.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "engine/math/quad.hpp"
#include "engine/problem/options.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

void read_precision(const Options& options, Problem& problem);
void validate_precision(const Problem& problem);
std::string precision_text(const Problem& problem);

inline bool is_double_word(Scalar scalar) { return scalar == Scalar::f32x2 || scalar == Scalar::f64x2; }
inline bool is_emulated(const Precision& precision) { return precision.exponent_bits != 0; }

// Any other scalar is its own limb.
inline Scalar limb_of(Scalar scalar) {
  return scalar == Scalar::f32x2 ? Scalar::f32 : scalar == Scalar::f64x2 ? Scalar::f64 : scalar;
}

// Whether each operation takes many instructions.
inline bool is_software(Scalar compute, const Precision& precision) {
  return is_double_word(compute) || is_emulated(precision);
}

// Such as "f32" or "e5m10".
std::string compute_name(const Problem& problem);
std::string_view name_of(Accuracy accuracy);

// The problem whose mapping this one takes. It is not instrumented, and one emulated format stands for all.
Problem mapping_twin(Problem problem);

// The hardware's arithmetic that an emulated float must agree with, if any: that which its format fits, or the data's
// own when one kernel serves every format.
Scalar imitated_arithmetic(const Problem& problem);

// total_scale and stage_matrices, before they are rounded to doubles.
Quad precise_scale(const Problem& problem);
std::vector<std::array<Quad, 4>> precise_matrices(const Problem& problem, size_t axis);

}  // namespace wingbeat::engine
