// The DFT of one line, by the factors that a formula names: Cooley-Tukey across them, and within one a register unit,
// Bluestein's or Rader's convolution, or a packed real transform.
#pragma once

#include "engine/graph/builder.hpp"

namespace wingbeat::engine {

// The variant of the DFT to build. Complex DFTs use only `sign` and `reverses_signal`; the rest is for prime fields.
struct DftForm {
  int sign = -1;
  bool reverses_signal = false;  // Whether the signal, and the spectrum, are stored in bit-reversed order.
  bool reverses_bins = false;
  int64_t twisted_length = 0;  // The line's length, if element j is first multiplied by the j-th power of a twist.
  size_t axis = 0;
  int64_t root_order = 0;  // Zero takes powers of the axis's root. A convolution has a root of its own.
};

// How far a line's transform has come: the frequency digits of its factors so far, in their stored order.
struct Done {
  Sum frequency;
  int64_t length = 1;
  int64_t crossed = 1;  // The length of earlier runs whose twiddle has been applied on its own.

  void append(Dim bins, int64_t extent, const DftForm& form) {
    for (Term& term : frequency) term.weight *= form.reverses_bins ? extent : 1;
    frequency.push_back({bins, form.reverses_bins ? 1 : length});
    length *= extent;
  }
};

void require_radices(const Node& node);
Table roots_of_order(int64_t order, const DftForm& form);

// Adds the factors' stages, and returns the dimension of their bins.
Dim add_runs(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Splits a line into its runs ahead of time, so that an earlier pass stores them in the order that they end in.
void split_early(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Leaves the spectrum in `line`.
void add_dft(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Returns the dimension of the half spectrum. With sign +1 the stages are only right when run backwards.
Dim add_real_dft(GraphBuilder& builder, Dim line, const Formula& factors, int sign);

// The steps of a DFT that only a mapping by hand asks for: cufftdx(...), bitrev and cross=.
void add_cufftdx(GraphBuilder& builder, Dim digit, const Node& node, const DftForm& form);

// The twiddle between two runs as a step of its own, beside the cut that lies before stage `cut`.
void add_cross_step(GraphBuilder& builder, size_t cut, Dim run_dim, const Done& before_run, const DftForm& form);

// Opens with a copy whose digits are the line's bits. It stores them backwards, already grouped into the runs.
void add_reversed_dft(GraphBuilder& builder, Dim line, const Formula& factors, DftForm form);

}  // namespace wingbeat::engine
