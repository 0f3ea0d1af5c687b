// What a number-theoretic transform adds to a Fourier flow, and the ways to factor one.
#pragma once

#include "engine/plan/factorings.hpp"
#include "engine/plan/fourier.hpp"

namespace wingbeat::engine {

// For the forward flow. An inverse is that flow run backwards, so its two orders change places.
DftForm ntt_form(const Problem& problem, size_t axis);

void add_ntt(FlowBuilder& builder, const Problem& problem, size_t axis, Dim line, const Formula& factors);

std::vector<Formula> ntt_shapes(const Problem& problem, size_t axis, const FactoringLimits& limits);

// Has one twiddle step carry the scale, which then costs one more product a line.
void fold_in_scale(Flow& flow);

}  // namespace wingbeat::engine
