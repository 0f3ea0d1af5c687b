// Each operator as views around a DFT or butterflies, one axis at a time from the last to the first.
#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/plan/butterflies.hpp"
#include "engine/plan/convolution.hpp"
#include "engine/plan/fourier.hpp"
#include "engine/plan/ntt.hpp"
#include "engine/plan/numbering.hpp"
#include "engine/problem/convolution.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

bool is_one_of(Operator op, std::initializer_list<Operator> set) {
  return std::find(set.begin(), set.end(), op) != set.end();
}

// Builds one axis in the forward direction. For a problem that runs backwards, "in" is the problem's output.
class AxisRewrite {
 public:
  AxisRewrite(FlowBuilder& builder, const Problem& problem, size_t axis, Dim line, const Formula& factors)
      : builder_(builder),
        problem_(problem),
        factors_(factors),
        axis_(axis),
        n_(transform_length(problem, axis)),
        line_(line) {}

  // Returns the dimension of the result.
  Dim add() {
    const Dim axis_dim = line_;
    if (problem_.convolution) {
      line_ = fill_segment(builder_, problem_, axis_, line_);
      add_operator();
    } else {
      add_padded();
    }
    builder_.flow().dims[line_].ancestor = axis_dim;
    return line_;
  }

 private:
  void add_padded() {
    const int64_t unpadded = problem_.axes[axis_].length;
    const bool pads_input = problem_.inverse == runs_backwards(problem_);
    const bool spreads = problem_.op == Operator::ntt && ntt_form(problem_, axis_).reverses_signal;
    if (unpadded < n_ && pads_input)
      in(spreads ? View{View::Kind::spread, {n_ / unpadded}} : View{View::Kind::zero_extended, {unpadded}}, n_);
    add_operator();
    if (unpadded < n_ && !pads_input) out({View::Kind::zero_extended, {unpadded}}, unpadded);
  }

  void add_operator() {
    if (problem_.convolution && problem_.convolution->is_paired && axis_ == 0) return builder_.add_stage(line_, {});
    switch (problem_.op) {
      case Operator::fft:
      case Operator::rfft:
        return fourier();
      case Operator::dct1:
        return cosine1();
      case Operator::dct2:
      case Operator::dct3:
        return cosine2();
      case Operator::dct4:
        return cosine4();
      case Operator::dst1:
        return sine1();
      case Operator::dst2:
      case Operator::dst3:
        return sine_from(&AxisRewrite::cosine2);
      case Operator::dst4:
        return sine_from(&AxisRewrite::cosine4);
      case Operator::hadamard:
      case Operator::subset_zeta:
      case Operator::superset_zeta:
      case Operator::structured:
        return add_butterflies(builder_, problem_, axis_, line_, factors_);
      case Operator::ntt:
        return add_ntt(builder_, problem_, axis_, line_, factors_);
    }
  }

  // A sine transform is the cosine one of the alternating signal, read backwards.
  void sine_from(void (AxisRewrite::*cosine)()) {
    in({View::Kind::alternating}, n_);
    (this->*cosine)();
    out({View::Kind::reversed, {n_}}, n_);
  }

  void fourier() {
    const int sign = problem_.inverse ? 1 : -1;
    if (core_of(problem_, axis_).is_real) return real_dft(sign);
    if (problem_.centered) in({View::Kind::centered, {n_}}, n_);
    add_dft(builder_, line_, factors_, {sign});
    if (problem_.centered) out({View::Kind::centered, {n_}}, n_);
  }

  void cosine1() {
    const bool orthogonal = problem_.norm == Norm::ortho;
    if (orthogonal) in({View::Kind::weighted_ends, {n_ - 1}}, n_);
    in({View::Kind::even_extension, {n_}}, 2 * (n_ - 1));
    real_dft(-1);
    out({View::Kind::real_part}, n_, Element::real);
    if (orthogonal) out({View::Kind::weighted_ends, {n_ - 1}}, n_);
  }

  void sine1() {
    in({View::Kind::odd_extension, {n_}}, 2 * (n_ + 1));
    real_dft(-1);
    out({View::Kind::sine_part, {n_}}, n_, Element::real);
  }

  // Makhoul's algorithm. Backwards it is type III.
  void cosine2() {
    const int sign = runs_backwards(problem_) ? 1 : -1;
    const int64_t bins = n_ / 2 + 1;
    in({View::Kind::evens_then_odds, {n_}}, n_);
    real_dft(sign);
    out(weights(sign, 4 * n_, bins, 1, 0), bins);
    out({View::Kind::folded_bins, {n_}}, n_, Element::real);
    if (problem_.norm == Norm::ortho) out({View::Kind::weighted_ends, {0}}, n_);
    if (sign < 0) builder_.flow().gain *= 2;
  }

  void cosine4() {
    const int64_t length = core_of(problem_, axis_).length;
    if (n_ % 2 == 0) {
      in({View::Kind::opposite_pairs, {n_}}, length, Element::complex);
    } else {
      in({View::Kind::alternating}, n_);
      in({View::Kind::evens_then_odds, {n_}}, n_);
      in({View::Kind::real_part}, n_, Element::complex);
    }
    in(weights(-1, 2 * n_, length, 1, 0), length);
    add_dft(builder_, line_, factors_, {});
    out(weights(-1, 8 * n_, length, n_ % 2 == 0 ? 4 : 2, 1), length);
    out(n_ % 2 == 0 ? View{View::Kind::opposite_pairs, {n_}} : View{View::Kind::real_part}, n_, Element::real);
    builder_.flow().gain *= 2;
  }

  static View weights(int sign, int64_t order, int64_t count, int64_t step, int64_t start) {
    return {View::Kind::weighted, {}, Table{Table::Kind::roots, sign, order, count, step, start}};
  }

  void real_dft(int sign) { line_ = add_real_dft(builder_, line_, factors_, sign); }

  void in(View view, int64_t extent, Element element = Element::same) {
    line_ = builder_.view_in(line_, std::move(view), extent, element);
  }
  void out(View view, int64_t extent, Element element = Element::same) {
    line_ = builder_.view_out(line_, std::move(view), extent, element);
  }

  FlowBuilder& builder_;
  const Problem& problem_;
  const Formula& factors_;
  size_t axis_;
  int64_t n_;
  Dim line_;
};

// The formula's bracketed nodes, in the order of the problem's axes.
std::vector<const Node*> checked_axes(const Problem& problem, const Formula& forward) {
  std::vector<const Node*> axes;
  for (const Node& node : forward) {
    if (node.kind == Node::Kind::copy) continue;
    if (node.kind != Node::Kind::axis) reject("{} must stand inside an axis's brackets", to_text(Formula{node}));
    axes.insert(axes.begin(), &node);
  }
  if (axes.size() != problem.axes.size()) {
    reject("the mapping has {} bracketed axes, but the problem needs {}", axes.size(), problem.axes.size());
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t needed = core_of(problem, i).length;
    if (length_of(*axes[i]) == needed) continue;
    reject("{} transforms {} points, but its axis needs {}", to_text(Formula{*axes[i]}), length_of(*axes[i]), needed);
  }
  return axes;
}

bool keeps_lengths(const Problem& problem) {
  for (size_t axis = 0; problem.convolution && axis < problem.axes.size(); ++axis) {
    if (!segmentation(problem, axis).is_direct ||
        stored_extent(problem, axis, Side::input) != problem.axes[axis].length)
      return false;
  }
  return !problem.pad && problem.ntt.extend == 1;
}

// With one side reversed, each digit of the spectrum takes the place of the signal's digit that it came from.
bool keeps_positions(const Problem& problem) {
  return keeps_lengths(problem) && (is_butterfly(problem.op) || problem.ntt.input_order != problem.ntt.output_order);
}

void choose_arithmetic(const Problem& problem, const Formula& formula, Arithmetic arithmetic, Flow& flow) {
  if (problem.op == Operator::ntt) {
    flow.field = field_for(problem, arithmetic);
    flow.compute = flow.field->word;
    flow.moduli = std::ssize(problem.ntt.moduli);
    return;
  }
  if (arithmetic != Arithmetic::unspecified) reject("arithmetic= is for ntt alone");
  flow.precision = problem.precision;
  flow.stands_for = imitated_arithmetic(problem);
  flow.compute = problem.convolution || has_convolution(formula) ? prepared_scalar(problem) : problem.compute;
}

}  // namespace

bool runs_backwards(const Problem& problem) {
  if (is_one_of(problem.op, {Operator::dct3, Operator::dst3})) return !problem.inverse;
  return problem.inverse && is_one_of(problem.op, {Operator::rfft, Operator::dct2, Operator::dst2, Operator::ntt});
}

Core core_of(const Problem& problem, size_t axis) {
  const int64_t n = transform_length(problem, axis);
  switch (problem.op) {
    case Operator::fft:
    case Operator::ntt:
      return {n, false};
    case Operator::rfft:
      return {n, axis + 1 == problem.axes.size()};
    case Operator::dct1:
      return {2 * (n - 1), true};
    case Operator::dst1:
      return {2 * (n + 1), true};
    case Operator::dct4:
    case Operator::dst4:
      return {n % 2 == 0 ? n / 2 : n, false};
    case Operator::dct2:
    case Operator::dct3:
    case Operator::dst2:
    case Operator::dst3:
    case Operator::hadamard:
    case Operator::subset_zeta:
    case Operator::superset_zeta:
    case Operator::structured:
      break;
  }
  return {n, true};
}

bool splits_early(const Problem& problem, size_t axis) {
  const bool is_plain = is_one_of(problem.op, {Operator::fft, Operator::rfft, Operator::ntt}) &&
                        keeps_lengths(problem) && !problem.centered;
  const bool stays_put = keeps_positions(problem) && !problem.round_each_stage;
  return (stays_put || (is_plain && !problem.in_place)) && axis + 1 < problem.axes.size();
}

Flow make_flow(const Problem& problem, const Formula& formula, Arithmetic arithmetic, Cross cross) {
  const bool backwards = runs_backwards(problem);
  const Side start = backwards ? Side::output : Side::input;
  const Formula forward = forward_half(problem, backwards ? reversed(formula) : formula);
  const std::vector<const Node*> axes = checked_axes(problem, forward);

  std::vector<int64_t> extents = lengths_of(problem.batch);
  for (size_t i = 0; i < axes.size(); ++i) extents.push_back(stored_extent(problem, i, start));
  FlowBuilder builder(extents, engine::is_complex(problem, start));
  choose_arithmetic(problem, formula, arithmetic, builder.flow());
  builder.flow().keeps_positions = keeps_positions(problem);
  builder.flow().cross = cross;
  if (backwards && cross != Cross::folded) builder.flow().cross = cross == Cross::load ? Cross::store : Cross::load;
  const FlowBuilder::Mark untouched = builder.mark();
  std::vector<Dim> lines(untouched.live.begin() + std::ssize(problem.batch), untouched.live.end());
  if (convolves(problem)) cut_segments(builder, problem, lines);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!splits_early(problem, i)) continue;
    const DftForm form = problem.op == Operator::ntt ? ntt_form(problem, i) : DftForm{};
    split_early(builder, lines[i], axes[i]->inner, form);
  }

  size_t axis = axes.size();
  for (const Node& node : forward) {
    builder.cross(node.before);
    if (node.kind == Node::Kind::copy) {
      builder.add_stage(kNoDim, {});
    } else {
      --axis;
      lines[axis] = AxisRewrite(builder, problem, axis, lines[axis], node.inner).add();
    }
  }
  if (convolves(problem)) multiply_and_return(builder, problem, untouched, lines);
  if (problem.op == Operator::ntt) fold_in_scale(builder.flow());
  Flow flow = builder.finish(backwards);
  describe_ends(problem, flow);
  return flow;
}

}  // namespace wingbeat::engine
