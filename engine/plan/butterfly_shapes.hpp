// The ways worth trying to factor an axis of a Hadamard, zeta or structured transform.
#pragma once

#include "engine/plan/factorings.hpp"

namespace wingbeat::engine {

// As axis_shapes. `limits.tile_elements` counts reals.
std::vector<Formula> butterfly_shapes(const Problem& problem, size_t axis, const FactoringLimits& limits,
                                      bool has_tensor_cores);

// Gives the last run a low stage of this radix between its other stages, so that the pass's first and last stages
// have their lanes along the fastest digit.
Formula with_low_radix(Formula shape, int64_t radix);

}  // namespace wingbeat::engine
