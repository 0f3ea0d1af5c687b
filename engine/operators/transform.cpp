#include "engine/operators/transform.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/list.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

// The side that a builder starts from, and the one that it ends at.
Side first_side(Course course) { return course.runs_backwards ? Side::output : Side::input; }
Side last_side(Course course) { return course.runs_backwards ? Side::input : Side::output; }

// From what the first side stores to its whole line, and from the last side's whole line to what that stores.
void widen(Line& line) {
  const Side side = first_side(line.builder.course);
  if (std::optional<View> view = as_whole_line(line.problem, line.axis, side))
    line.in(std::move(*view), line.problem.centered ? line.n : whole_extent(line.problem, line.axis, side));
}
void narrow(Line& line) {
  const Side side = last_side(line.builder.course);
  if (std::optional<View> view = as_whole_line(line.problem, line.axis, side))
    line.out(std::move(*view), line.problem.pad ? line.n : kept_extent(line.problem, line.axis, side));
}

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
    const Core core = transform_of(problem).core(problem, i);
    const int64_t needed = core.length / core.cosets;
    if (length_of(*axes[i]) == needed || length_of(*axes[i]) == core.length) continue;
    reject("{} transforms {} points, but its axis needs {}", to_text(Formula{*axes[i]}), length_of(*axes[i]), needed);
  }
  return axes;
}

// Whether the axis begins in the same pass as the one before it, and in the first launch. In place, splitting any other
// axis early would only cost a scratch buffer.
bool shares_first_launch(const Formula& forward, const Node& axis) {
  const std::vector<Boundary> earlier = cuts_of(Formula(forward.data(), &axis));
  return axis.before == Boundary::shared && std::ranges::count(earlier, Boundary::memory) == 0;
}

// Rader's and Bluestein's algorithms compute in f32. With compute=f16 they are therefore ruled out unless a length
// needs them: otherwise the search, and so the batch size, would decide the precision.
bool stays_in_halves(const Problem& problem, int64_t unit_prime) {
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (largest_prime_factor(transform_of(problem).core(problem, axis).length) > unit_prime) return false;
  }
  return problem.compute == Scalar::f16;
}

}  // namespace

void Transform::read(const Options& options, Problem& problem) const {
  if (options.contains("scale")) problem.scale = parse_real(options.at("scale"), "scale=");
  read_extents(options, problem);
}

void Transform::check_in_place(const Problem& problem) const {
  if (is_pruned(problem)) reject("inplace needs whole lines on both sides: drop it, or{}", extents_text(problem));
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (transform_length(problem, axis) == problem.axes[axis].length) continue;
    reject("inplace needs one size on both sides, but {} takes {} to {}: drop one of the two options",
           problem.pad && !is_power_of_two(problem.axes[axis].length) ? "pad" : "extend=", problem.axes[axis].length,
           transform_length(problem, axis));
  }
  if (facts.signal_is_complex != facts.spectrum_is_complex) return check_real_rows(problem);
  check_same_layout(problem);
}

int64_t Transform::transform_length(const Problem& problem, size_t axis) const {
  const int64_t length = problem.axes[axis].length;
  return problem.pad ? int64_t{1} << ceil_log2(length) : length;
}

int64_t Transform::extent(const Problem& problem, size_t axis, Side side) const {
  return kept_extent(problem, axis, side);
}

StoredType Transform::element(const Problem& problem, Side side) const {
  return {problem.type, is_spectrum(problem, side) ? facts.spectrum_is_complex : facts.signal_is_complex};
}

Quad Transform::scale(const Problem& problem) const {
  if (facts.period_factor == 0) return problem.scale;
  Quad size = 1;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis)
    size *= static_cast<Quad>(facts.period_factor * mixed_length(problem, axis) + facts.period_offset);
  if (problem.norm == Norm::ortho) return problem.scale / quad_sqrt(size);
  const bool divides = problem.norm == (problem.inverse ? Norm::backward : Norm::forward);
  return divides ? problem.scale / size : problem.scale;
}

Rearrangement Transform::simplify(Problem& problem) const {
  const Rearrangement rearrangement = spell_out(problem);
  std::vector<Axis> kept;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (problem.axes[axis].length > 1 || !is_identity(problem, axis)) kept.push_back(problem.axes[axis]);
  }
  problem.axes = kept.empty() ? std::vector<Axis>{{1, 1, 1}} : std::move(kept);
  return rearrangement;
}

std::string Transform::take_key(Problem& problem) const {
  problem.norm = Norm::backward;
  return {};
}

SearchSpace Transform::formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const {
  const Transform& own = inner();
  const Ring usual = own.ring(problem, Arithmetic::unspecified);
  SearchSpace space{.word = usual.field ? usual.compute : own.product_scalar(problem),
                    .runs_backwards = own.runs_backwards(problem),
                    .reverses_signal = own.form(problem, 0).reverses_signal,
                    .reverses_bins = own.form(problem, 0).reverses_bins,
                    .widest_access = kWidestAccessBytes / bytes_of(problem.type)};
  // A prime radix's code grows as its square, and faster still in software arithmetic.
  const int64_t unit_prime = is_software(space.word, problem.precision) ? 13 : space.word == Scalar::f64 ? 31 : 61;
  FactoringLimits limits{largest_tile(space.word, spec) * (usual.is_complex ? 1 : 2), unit_prime, breadth,
                         spec.architecture >= kFirstTensorArchitecture,
                         problem.axes.size() == 1 ? spec.largest_cluster : 1};
  for (size_t axis = problem.axes.size(); axis-- > 0;) {
    limits.is_strided = std::ranges::any_of(kSides, [&](Side side) {
      return std::abs(problem.axes[axis].stride(side)) * element_bytes(problem, side) >= kSectorBytes;
    });
    std::vector<Formula> all = factorings(problem, axis, limits);
    if (stays_in_halves(problem, unit_prime)) std::erase_if(all, has_convolution);
    const size_t balanced = all.size();
    if (splits_early(problem, axis)) std::ranges::move(own.lopsided(problem, axis, limits), std::back_inserter(all));
    space.axes.push_back({std::move(all), balanced});
  }
  own.add_facts(problem, space);
  return space;
}

Graph Transform::graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const {
  if (formula.size() == 1 && formula[0].kind == Node::Kind::mirror)
    reject("only the formula of a convolution or a round trip stands in convolve(...)");
  return directed_graph(problem, formula, options, {inner().runs_backwards(problem)});
}

GraphBuilder Transform::builder_for(const Problem& problem, const GraphOptions& options, Course course) const {
  const Side start = first_side(course);
  std::vector<int64_t> extents = lengths_of(problem.batch);
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) extents.push_back(extent(problem, axis, start));

  GraphBuilder builder(extents, element(problem, start).is_complex, course);
  const auto [arithmetic, cross, has_teams] = options;
  builder.has_teams = has_teams;
  const bool moves_cross = course.runs_backwards && cross != Cross::folded;
  builder.cross_twiddle = !moves_cross ? cross : cross == Cross::load ? Cross::store : Cross::load;
  Graph& graph = builder.graph();
  graph.batch_axes = problem.batch.size();
  graph.is_in_place = problem.in_place;
  graph.ring = inner().ring(problem, arithmetic);
  return builder;
}

Graph Transform::directed_graph(const Problem& problem, const Formula& formula, const GraphOptions& options,
                                Course course) const {
  const Transform& own = inner();
  GraphBuilder builder = builder_for(problem, options, course);
  Graph& graph = builder.graph();
  graph.keeps_positions = keeps_lengths(problem) && own.keeps_positions(problem);
  if (!graph.ring.field && (&own != this || has_convolution(formula))) graph.ring.compute = own.product_scalar(problem);

  std::vector<Dim> lines = builder.mark().live;
  lines.erase(lines.begin(), lines.begin() + std::ssize(problem.batch));
  add_stages(builder, problem, course.runs_backwards ? reversed(formula) : formula, lines);
  if (!course.is_mirrored) own.add_facts(problem, graph);
  return builder.finish();
}

Ring Transform::ring(const Problem& problem, Arithmetic arithmetic) const {
  if (arithmetic != Arithmetic::unspecified) reject("arithmetic= is for ntt alone");
  return {problem.compute,          problem.type,      true,
          problem.round_each_stage, problem.precision, imitated_arithmetic(problem)};
}

bool Transform::keeps_lengths(const Problem& problem) const {
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (transform_length(problem, axis) != problem.axes[axis].length) return false;
  }
  return !problem.pad && !is_pruned(problem);
}

void Transform::add_stages(GraphBuilder& builder, const Problem& problem, const Formula& forward,
                           std::vector<Dim>& lines) const {
  const std::vector<const Node*> axes = checked_axes(problem, forward);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const bool pays =
        !problem.in_place || inner().keeps_positions(problem) || shares_first_launch(forward, *axes[axis]);
    if (splits_early(problem, axis) && pays)
      split_early(builder, lines[axis], axes[axis]->inner, inner().form(problem, axis));
  }
  // A line whose length is a launch argument cannot be a digit of any stage, so its views go outside even the copies.
  const auto outermost = [&](void (*add_view)(Line&)) {
    if (!problem.has_any_length) return;
    Line line{builder, problem, forward, 0, transform_length(problem, 0), lines[0]};
    add_view(line);
    lines[0] = line.dim;
  };
  outermost(widen);
  size_t axis = axes.size();
  for (const Node& node : forward) {
    builder.cross(node.before);
    if (node.kind == Node::Kind::copy) {
      builder.add_stage(kNoDim, {});
      continue;
    }
    --axis;
    Line line{builder, problem, node.inner, axis, transform_length(problem, axis), lines[axis]};
    add_padded_axis(line);
    builder.graph().dims[line.dim].ancestor = lines[axis];
    lines[axis] = line.dim;
  }
  outermost(narrow);
}

void Transform::add_padded_axis(Line& line) const {
  const int64_t unpadded = line.problem.axes[line.axis].length;
  const bool pads_input = line.problem.inverse == runs_backwards(line.problem);
  if (unpadded < line.n && pads_input) {
    const bool spreads = form(line.problem, line.axis).reverses_signal;
    line.in(spreads ? View{View::Kind::spread, {line.n / unpadded}} : View{View::Kind::zero_extended, {unpadded}},
            line.n);
  }
  if (!line.problem.has_any_length) widen(line);
  add_axis(line);
  if (!line.problem.has_any_length) narrow(line);
  if (unpadded < line.n && !pads_input) line.out({View::Kind::zero_extended, {unpadded}}, unpadded);
}

// An axis that is cut can be split at the very first load. Its first run can then share a pass or a launch with the
// axis before it, and no later pass has to transpose.
bool Transform::splits_early(const Problem& problem, size_t axis) const {
  const bool stays_put = inner().keeps_positions(problem) && !problem.round_each_stage;
  return axis + 1 < problem.axes.size() && (stays_put || inner().is_bare_dft(problem)) && keeps_lengths(problem);
}

std::span<const Operator* const> all_operators() {
#define WINGBEAT_RECORD(name) &name##_operator(),
  static const Operator* const kAll[] = {WINGBEAT_OPERATORS(WINGBEAT_RECORD)};
#undef WINGBEAT_RECORD
  return kAll;
}

}  // namespace wingbeat::engine
