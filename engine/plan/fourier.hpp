// The DFT of one line, by the factors that a formula names: Cooley-Tukey across them, and within one a register unit,
// Bluestein's or Rader's convolution, or a packed real transform.
#pragma once

#include "engine/plan/flow_builder.hpp"

namespace wingbeat::engine {

// Splits a line into its runs ahead of time, so that an earlier pass stores them in the order that they end in.
void split_early(FlowBuilder& builder, Dim line, const Formula& factors);

// Leaves the spectrum in `line`.
void add_complex_dft(FlowBuilder& builder, Dim line, const Formula& factors, int sign);

// Returns the dimension of the half spectrum. With sign +1 the stages are only right when run backwards.
Dim add_real_dft(FlowBuilder& builder, Dim line, const Formula& factors, int sign);

}  // namespace wingbeat::engine
