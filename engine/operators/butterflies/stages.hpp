// Hadamard, zeta and structured transforms of one line: the same digits as a DFT's, with other units, no twiddles,
// and every element staying where it is.
#pragma once

#include "engine/operators/transform.hpp"

namespace wingbeat::engine {

void add_butterflies(Line& line, PairRule rule);

// Whether the problem's values reach this axis's base as 16-bit floats, so that the tensor cores multiply exactly.
bool suits_tensor_cores(const Problem& problem, size_t axis);

}  // namespace wingbeat::engine
