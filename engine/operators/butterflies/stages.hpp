// Hadamard, zeta and structured transforms of one line: the same digits as a DFT's, with other units, no twiddles,
// and every element staying where it is.
#pragma once

#include "engine/operators/transform.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

void add_butterflies(Line& line, PairRule rule);

// The ways worth trying to factor an axis whose digits all stay where they are. With `starts_fastest`, the first pass
// takes the fastest digits.
std::vector<Formula> butterfly_factorings(const Problem& problem, size_t axis, const FactoringLimits& limits,
                                          bool starts_fastest);

}  // namespace wingbeat::engine
