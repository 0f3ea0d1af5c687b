// The rules of hadamard, the zeta transforms and structured.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// The points that one transform mixes along an axis: the block where there is one, else the length after `pad`.
int64_t block_length(const Problem& problem, size_t axis);

bool takes_norm(Operator op);

// Types, lengths, bases and matrices. The shape must be within its limits.
void validate_butterfly(const Problem& problem);

}  // namespace wingbeat::engine
