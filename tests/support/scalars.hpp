// The stored types, converted by arithmetic on their definitions rather than by the codelets' bit tricks.
#pragma once

#include <cstddef>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

// All ones is a NaN in every stored type.
inline constexpr std::byte kPoison{0xff};

// To nearest even, overflowing to infinity.
double rounded(engine::Scalar type, double value);

double read_scalar(engine::Scalar type, const std::byte* from);
void write_scalar(engine::Scalar type, std::byte* to, double value);

}  // namespace wingbeat::testing
