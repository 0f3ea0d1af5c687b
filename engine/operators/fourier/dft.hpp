// The DFT of one line, by the factors that a formula names: Cooley-Tukey across them, and within one a register unit,
// Bluestein's or Rader's convolution, or a packed real transform.
#pragma once

#include <functional>
#include <span>

#include "engine/graph/builder.hpp"

namespace wingbeat::engine {

struct Done;

// The variant of the DFT to build. From `reverses_bins` to `root_order` it is for prime fields.
struct DftForm {
  int sign = -1;
  bool reverses_signal = false;  // Whether the signal, and the spectrum, are stored in bit-reversed order.
  bool reverses_bins = false;
  int64_t twisted_length = 0;  // The line's length, if element j is first multiplied by the j-th power of a twist.
  size_t axis = 0;
  int64_t root_order = 0;       // Zero takes powers of the axis's root. A convolution has a root of its own.
  bool is_right_angle = false;  // Bin k is at the frequency k + 3/4, which makes a convolution modulo X^n - i.
  bool needs_half = false;      // Only the bins up to n/2 must be right.
  // If set, what a stage does in place of its twiddle and its DFT.
  std::function<std::vector<Step>(int64_t radix, const Done&, const DftForm&)> unit_steps;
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

// The fewest points that keep the ends of Bluestein's convolution apart. The chirp is even, which saves one.
inline int64_t least_bluestein_length(int64_t n, bool needs_half) {
  return needs_half ? n + n / 2 : std::max(2 * n - 2, n);
}

void require_radices(const Node& node);
void require_complex(std::span<const Node> factors);
Table roots_of_order(int64_t order, const DftForm& form);

// Multiplies element j by exp(sign 2 pi i (step j + start) / order).
inline View weights(int sign, int64_t order, int64_t count, int64_t step, int64_t start) {
  return {View::Kind::weighted, {}, Table{Table::Kind::roots, sign, order, count, step, start}};
}

// Adds the factors' stages, and returns the dimension of their bins. `line` is what `done` has left of a longer one.
Dim add_runs(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form, const Done& done = {});

// Splits a line into its runs ahead of time, so that an earlier pass stores them in the order that they end in.
std::vector<Dim> split_early(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Leaves the spectrum in `line`.
void add_dft(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form);

// Returns the dimension of the half spectrum. With sign +1 the stages are only right when run backwards. `neighbour`
// is another dimension of the same transform, along which twin(...) may pair whole lines.
Dim add_real_dft(GraphBuilder& builder, Dim line, const Formula& factors, int sign, Dim neighbour = kNoDim);

// The same for a line that is even or odd about its first element. Only the part of each bin that such a line has is
// right: the real one, or the imaginary one.
Dim add_symmetric_dft(GraphBuilder& builder, Dim line, const Formula& factors);

// A real line of even length n, whose convolution may negate what wraps around. Modulo X^(n/2) - i that is a complex
// line of its two halves, with no bins to untangle. Returns the dimension of its n/2 bins.
Dim add_right_angle_dft(GraphBuilder& builder, Dim line, const Formula& factors);

// The steps of a DFT that only a mapping by hand asks for: cufftdx(...), bitrev and cross=.
void add_cufftdx(GraphBuilder& builder, Dim digit, const Node& node, const DftForm& form);

// The twiddle between two runs as a step of its own, beside the cut that lies before stage `cut`.
void add_cross_step(GraphBuilder& builder, size_t cut, Dim run_dim, const Done& before_run, const DftForm& form);

// Opens with a copy whose digits are the line's bits. It stores them backwards, already grouped into the runs.
void add_reversed_dft(GraphBuilder& builder, Dim line, const Formula& factors, DftForm form);

}  // namespace wingbeat::engine
