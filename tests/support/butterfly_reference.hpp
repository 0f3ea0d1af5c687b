// Hadamard, zeta and structured transforms by their definitions. Only the built-in bases come from the engine.
#pragma once

#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

// Unscaled, as dense matrices along short axes and by radix-2 stages along the rest. Number is double, long double,
// or uint64_t, which wraps. Both sides are in Layout's packed order.
template <class Number>
std::vector<Number> butterfly_reference(const engine::Problem& problem, std::vector<Number> values);

// What round=stage gives before any scale: lowest bit first, fma(a, u, b * v) in the compute type, then narrowed.
// For fft, decimation in time, with each butterfly as docs/problems.md spells it.
std::vector<double> staged_reference(const engine::Problem& problem, std::vector<double> values);

// The points that one transform mixes along an axis.
int64_t mixed_length(const engine::Problem& problem, size_t axis);

}  // namespace wingbeat::testing
