// The ways worth trying to factor an axis whose digits all stay where they are.
#pragma once

#include "engine/operators/fourier/factorings.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// With `starts_fastest`, the first pass takes the fastest digits.
std::vector<Formula> butterfly_factorings(const Problem& problem, size_t axis, const FactoringLimits& limits,
                                          bool starts_fastest);

}  // namespace wingbeat::engine
