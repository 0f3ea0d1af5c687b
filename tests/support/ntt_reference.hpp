// The number-theoretic transform from its definition. It takes the problem's options from the engine, and nothing else.
#pragma once

#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

// Transforms however many inputs `values` holds, row r under modulus r mod their count. Both sides are in Layout's
// packed order, and are carried as scalars.hpp says.
std::vector<double> ntt_reference(const engine::Problem& problem, const std::vector<double>& values);

}  // namespace wingbeat::testing
