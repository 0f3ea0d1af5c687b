// The DFT of a real line. Its first factor is real and leaves a half spectrum, so the later ones have half the work.
#include "engine/operators/fourier/dft.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

// A complex transform of reals, whose upper bins are dropped. Bluestein's algorithm then needs fewer points.
Dim add_half(GraphBuilder& builder, Dim digit, const Formula& factors, int sign, bool may_prune = true) {
  const int64_t length = builder.graph().extent(digit);
  const bool is_pruned =
      may_prune && factors.size() == 1 && factors[0].kind == Node::Kind::bluestein && length % 2 != 0;
  Dim line = builder.view_in(digit, {View::Kind::real_part}, length, Element::complex);
  add_dft(builder, line, factors, {.sign = sign, .needs_half = is_pruned});
  // Backwards, the upper bins must then be zero.
  if (is_pruned) line = builder.view_out(line, {View::Kind::one_sided, {length}}, length / 2 + 1);
  return builder.view_out(line, {View::Kind::hermitian, {length, 1}}, length / 2 + 1);
}

// Two lines at a time, one from each half of `neighbour`, as the parts of a complex line.
Dim add_twin(GraphBuilder& builder, Dim digit, const Formula& factors, int sign, Dim neighbour) {
  const int64_t length = builder.graph().extent(digit);
  if (length % 2 == 0 || !cuts_of(factors).empty()) reject("twin(...) needs an odd length, all in one pass");
  if (neighbour == kNoDim)
    reject(
        "twin(...) needs lines to pair: later factors of its axis, or another axis of an rfft with whole, plain lines");
  const int64_t lines = builder.graph().extent(neighbour);
  const int64_t pairs = ceil_div(lines, 2);
  const Dim pair = builder.view_in(neighbour, {View::Kind::halves, {lines}}, pairs, Element::complex);
  add_dft(builder, digit, factors, {sign});

  const int64_t bins = length / 2 + 1;
  const Dim mirrored = builder.view_in(digit, {View::Kind::mirrored, {length, 0}}, 2 * bins);
  const std::vector<Dim> digits = builder.split(mirrored, {bins, 2});
  builder.add_stage(digits[1], {{Step::Kind::separate, sign, {{digits[0], 1}}}});
  const View without_spare{View::Kind::zero_extended, {lines}};
  builder.merge(neighbour, {{pair, 1}, {digits[1], pairs}},
                lines % 2 != 0 ? std::optional(without_spare) : std::nullopt);
  if (sign < 0) builder.graph().gain /= 2;
  return digits[0];
}

Dim add_head(GraphBuilder& builder, Dim digit, const Node& head, int sign, Dim neighbour) {
  return head.kind == Node::Kind::half ? add_half(builder, digit, head.inner, sign)
                                       : add_twin(builder, digit, head.inner, sign, neighbour);
}

// half(...) or twin(...), and then complex factors on its bins. The result is indexed like the whole spectrum, but
// holds only half of it.
void add_head_and_rest(GraphBuilder& builder, Dim line, const Formula& factors, int sign) {
  const Formula rest(factors.begin() + 1, factors.end());
  std::vector<int64_t> lengths = collect(runs_of(rest), [](const Formula& run) { return length_of(run); });
  lengths.insert(lengths.begin(), length_of(factors[0]));
  const std::vector<Dim> digits = builder.split(line, lengths);
  // If the pass goes on after the head, its tile holds both halves of whichever digit is paired.
  const bool ends_pass = is_cut(rest[0].before);
  const Dim bins = add_head(builder, digits[0], factors[0], sign, ends_pass ? digits.back() : digits[1]);

  const Dim remainder = digits.size() == 2 ? digits[1] : builder.new_dim(length_of(rest));
  if (digits.size() > 2) builder.set_pieces(remainder, {digits.begin() + 1, digits.end()});
  builder.cross(ends_pass ? rest[0].before : Boundary::shared);
  add_runs(builder, remainder, rest, {sign}, {{{bins, 1}}, lengths[0]});
  builder.merge(line, {{bins, 1}, {remainder, lengths[0]}});
}

}  // namespace

Dim add_real_dft(GraphBuilder& builder, Dim line, const Formula& factors, int sign, Dim neighbour) {
  const int64_t length = builder.graph().extent(line);
  const Node& first = factors[0];
  if (!first.is_real()) return add_half(builder, line, factors, sign, false);
  require_complex(std::span(factors).subspan(1));
  if (first.kind == Node::Kind::real) {
    line = add_runs(builder, line, factors, {sign});
    if (factors.size() == 1) return line;
  } else {
    if (factors.size() == 1) return add_head(builder, line, first, sign, neighbour);
    add_head_and_rest(builder, line, factors, sign);
  }
  return builder.view_out(line, {View::Kind::hermitian, {length, length_of(first)}}, length / 2 + 1);
}

Dim add_symmetric_dft(GraphBuilder& builder, Dim line, const Formula& factors) {
  const Node& head = factors[0];
  const bool is_unit =
      head.kind == Node::Kind::half && head.inner.size() == 1 && head.inner[0].kind == Node::Kind::radix;
  if (!is_unit || factors.size() == 1 || factors[1].before != Boundary::shared || length_of(head) == 1)
    return add_real_dft(builder, line, factors, -1);
  // As a matrix whose columns the unit transforms, the line's later columns mirror its earlier ones.
  Graph& graph = builder.graph();
  const int64_t length = graph.extent(line);
  const int64_t rows = length_of(head);
  const std::vector<Dim> digits = builder.split(line, {rows, length / rows});
  graph.dims[digits[1]].extent = length / rows / 2 + 1;
  const Dim column = builder.view_in(digits[0], {View::Kind::real_part}, rows, Element::complex);
  add_dft(builder, column, head.inner, {});
  const Dim bins = builder.view_out(column, {View::Kind::zero_extended, {rows / 2 + 1}}, rows / 2 + 1);
  // Here the twiddle has a quarter of the elements to multiply.
  graph.stages.back().steps.push_back({Step::Kind::twiddle, -1, {{digits[1], 1}}, roots_of_order(length, {})});
  const Dim columns = builder.view_in(digits[1], {View::Kind::one_sided, {length / rows}}, length / rows);
  add_dft(builder, columns, {factors.begin() + 1, factors.end()}, {});
  builder.merge(line, {{bins, 1}, {columns, rows}});
  return builder.view_out(line, {View::Kind::hermitian, {length, rows}}, length / 2 + 1);
}

Dim add_right_angle_dft(GraphBuilder& builder, Dim line, const Formula& factors) {
  const int64_t length = builder.graph().extent(line);
  const DftForm form{.is_right_angle = true};
  line = builder.view_in(line, {View::Kind::halves, {length}}, length / 2, Element::complex);
  if (factors[0].kind != Node::Kind::real) {
    // These factors take the whole length. With zeros between the elements, they give each bin twice.
    line = builder.view_in(line, {View::Kind::spread, {2}}, length);
    add_dft(builder, line, factors, form);
    return builder.view_out(line, {View::Kind::zero_extended, {length / 2}}, length / 2);
  }
  // Here real(F) stands for F's own length, as half(F) does.
  require_complex(std::span(factors).subspan(1));
  Formula halved = factors;
  halved[0].kind = Node::Kind::half;
  return add_runs(builder, line, halved, form);
}

}  // namespace wingbeat::engine
