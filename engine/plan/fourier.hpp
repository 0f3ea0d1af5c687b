// The DFT of one line, by the factors that a formula names: Cooley-Tukey across them, and within one a register unit,
// Bluestein's or Rader's convolution, or a packed real transform.
#pragma once

#include "engine/plan/flow_builder.hpp"

namespace wingbeat::engine {

// All but the sign and a reversed signal are for prime fields.
struct DftForm {
  int sign = -1;
  bool reverses_signal = false;  // These two sides are stored in bit-reversed order.
  bool reverses_bins = false;
  int64_t twisted_length = 0;  // The line's length, if element j is first multiplied by the j-th power of a twist.
  size_t axis = 0;
  int64_t root_order = 0;  // Zero takes powers of the axis's root. A convolution has a root of its own.
};

// Splits a line into its runs ahead of time, so that an earlier pass stores them in the order that they end in.
void split_early(FlowBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Leaves the spectrum in `line`.
void add_dft(FlowBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Returns the dimension of the half spectrum. With sign +1 the stages are only right when run backwards.
Dim add_real_dft(FlowBuilder& builder, Dim line, const Formula& factors, int sign);

}  // namespace wingbeat::engine
