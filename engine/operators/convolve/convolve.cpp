// The records of convolve, one for each transform that it can go by. Each also serves `prepare`, which is that
// transform of the filters.
//
// A convolution's graph is its transform's, a product, and the same stages mirrored. The spectrum is never stored, so
// its digits are never put in order.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "codelets/arguments.hpp"
#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/there_and_back.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

// `typical` is the generic form's length on that side.
View zeros_after(const Problem& problem, int64_t typical, wb::LaunchLength argument) {
  if (!problem.has_any_length) return {View::Kind::zero_extended, {typical}};
  return zeros_after_argument(argument, typical, convolution_of(problem)->segment[0]);
}

View input_window(const Problem& problem, size_t axis) {
  const Segmentation parts = segmentation(problem, axis);
  const int64_t length = problem.has_any_length ? int64_t{wb::kInputLength} : problem.axes[axis].length;
  const bool wraps = convolution_of(problem)->mode == ConvolutionMode::cyclic;
  if (parts.count == 1 && !wraps) return zeros_after(problem, problem.axes[axis].length, wb::kInputLength);
  return {View::Kind::window, {transform_length(problem, axis), parts.hop, parts.lead, length, wraps ? 1 : 0}};
}

View output_window(const Problem& problem, size_t axis, bool is_cropped) {
  const Segmentation parts = segmentation(problem, axis);
  const int64_t results = problem.has_any_length ? int64_t{wb::kOutputLength} : parts.results;
  if (parts.count == 1) return zeros_after(problem, parts.results, wb::kOutputLength);
  return {View::Kind::window, {transform_length(problem, axis), parts.hop, is_cropped ? 0 : parts.skipped, results, 0}};
}

View turned_filter(const Problem& problem, size_t axis, int64_t turn, int64_t length) {
  return {is_right_angle(problem, axis) ? View::Kind::skew_turned : View::Kind::turned,
          {transform_length(problem, axis), turn, length}};
}

// How many of the prepared filter's bins there are for each that the formula transforms.
int64_t decimation(const Problem& problem, size_t axis) {
  const Convolution& convolution = *convolution_of(problem);
  return convolution.prepared.empty() ? 1 : convolution.prepared[axis] / convolution.segment[axis];
}

// The problem with the formula's own segments. Nothing if they are the problem's, or are not allowed.
std::optional<Problem> in_shorter_segments(const Problem& problem, const Formula& forward) {
  std::optional<Problem> shorter;
  size_t axis = problem.axes.size();
  for (const Node& node : forward) {
    if (node.kind != Node::Kind::axis || axis == 0 || !may_shorten(problem, --axis, length_of(node))) continue;
    if (!shorter) shorter.emplace(problem).own.edit<Convolution>().prepared = convolution_of(problem)->segment;
    shorter->own.edit<Convolution>().segment[axis] = length_of(node);
  }
  return shorter;
}

// The array that `prepare` wrote. It is packed, except that the two terms of each ml-kem pair stay neighbours.
Array prepared_filter(const Graph& graph, const Problem& problem, const std::vector<Dim>& bins) {
  const bool is_complex = graph.stages.back().is_complex;
  Binding binding{.type = {prepared_scalar(problem), is_complex}, .differs_by_row = prepared_rows(problem) > 1};
  int64_t stride = is_complex ? 2 : 1;
  for (size_t axis = bins.size(); axis-- > 0; stride *= graph.extent(bins[axis])) {
    stride *= decimation(problem, axis);
    binding.strides.push_back({bins[axis], stride});
  }
  if (convolution_of(problem)->is_paired) binding.strides = {{bins[0], 1}, {bins[1], 2}};
  return {bins, is_complex, "filter", std::move(binding)};
}

// ml-kem multiplies pairs modulo X^2 - root, with a root for each bin.
Step product_step(const Graph& graph, const Problem& problem, const std::vector<Dim>& bins) {
  Step step{.kind = Step::Kind::spectrum, .operand = graph.stages.back().reads.size()};
  if (!convolution_of(problem)->is_paired) return step;
  const int64_t length = graph.extent(bins[1]);
  step.position = {{bins[1], 1}};
  step.table = {.length = length, .count = length, .axis = 1, .twist_power = 1};
  return step;
}

// A correlation is the convolution's transpose, which takes the inverse transform first. With complex roots, that comes
// to conjugating the filter.
void transpose_convolution(Graph& graph) {
  for (Stage& stage : graph.stages) {
    for (Step& step : stage.steps) {
      if (!graph.ring.is_complex || step.kind == Step::Kind::spectrum) step.sign = -step.sign;
      if (step.rule == PairRule::add_u_to_v || step.rule == PairRule::add_v_to_u)
        step.rule = step.rule == PairRule::add_u_to_v ? PairRule::add_v_to_u : PairRule::add_u_to_v;
    }
  }
}

// Overlapping segments are cut at the very first load, so that one tile can hold a segment of several axes.
// Each of `lines` becomes a segment's.
void cut_segments(GraphBuilder& builder, const Problem& problem, std::vector<Dim>& lines) {
  for (size_t axis = 0; axis < lines.size(); ++axis) {
    const int64_t count = segmentation(problem, axis).count;
    const int64_t length = transform_length(problem, axis);
    if (count == 1) continue;
    const Dim all = builder.view_in(lines[axis], input_window(problem, axis), count * length);
    lines[axis] = builder.split(all, {count, length})[1];
  }
}

// A line whose length is a launch argument cannot be a digit of any stage, so the very first load sees only a segment.
void take_any_length(GraphBuilder& builder, const Problem& problem, Dim& line) {
  const int64_t length = transform_length(problem, 0);
  const Convolution& convolution = *convolution_of(problem);
  const View filter = convolution.mode == ConvolutionMode::causal
                          ? View{View::Kind::zero_extended, {wb::kInputLength, 0, convolution.filter[0]}}
                          : turned_filter(problem, 0, wb::kFilterTurn, wb::kInputLength);
  line = builder.view_in(line, convolves(problem) ? input_window(problem, 0) : filter, length);
}

// Pads a line that `cut_segments` left whole to its segment's length, just before it is transformed.
void fill_segment(Line& line) {
  const Segmentation parts = segmentation(line.problem, line.axis);
  const int64_t filter = convolution_of(line.problem)->filter[line.axis];
  if (convolves(line.problem)) {
    if (!parts.is_direct && parts.count == 1) line.in(input_window(line.problem, line.axis), line.n);
  } else if (parts.turn != 0) {
    line.in(turned_filter(line.problem, line.axis, parts.turn, filter), line.n);
  } else if (filter != line.n) {
    line.in({View::Kind::zero_extended, {filter}}, line.n);
  }
}

// The passes after the one that ends this axis take only a segment's results. Returns false if there are none.
bool crop_early(GraphBuilder& builder, const Segmentation& parts, Dim segment) {
  const std::vector<Stage>& stages = builder.graph().stages;
  const auto ends_axis = [&](const Stage& stage) {
    return stage.unit == segment || std::ranges::count(stage.write().definitions, segment, &Definition::whole) > 0;
  };
  const auto after_axis = std::find_if(stages.rbegin(), stages.rend(), ends_axis).base();
  const auto next_pass =
      std::find_if(after_axis, stages.end(), [](const Stage& stage) { return is_cut(stage.before); });
  if (next_pass == stages.end()) return false;
  // A window cannot start after its line does, but it can wrap around to there.
  const int64_t length = builder.graph().extent(segment);
  const View results{View::Kind::window, {length, parts.hop, length - parts.skipped, length, 1}};
  builder.narrow(next_pass - stages.begin(), segment, results, parts.hop);
  return true;
}

// `segments` and `bins` are the dimensions before and after the transform, and `start` was marked before anything else.
void multiply_and_return(GraphBuilder& builder, const Problem& problem, const GraphBuilder::Mark& start,
                         const std::vector<Dim>& segments, const std::vector<Dim>& bins) {
  Graph& graph = builder.graph();
  const size_t middle = graph.stages.size() - 1;
  if (convolution_of(problem)->is_paired && graph.stages[middle].unit != bins[0]) {
    reject("ml-kem's product needs its pairs in registers: end the formula with [2]");
  }
  // The filter is read as the middle stage would have stored the spectrum.
  Transfer filter{.definitions = graph.stages[middle].write().definitions};
  Array array = prepared_filter(graph, problem, bins);
  builder.mirror(start, product_step(graph, problem, bins), -1);
  filter.array = graph.arrays.size();
  graph.arrays.push_back(std::move(array));
  graph.stages[middle].reads.push_back(std::move(filter));
  int bits = 0;
  for (size_t axis = 0; axis < bins.size(); ++axis) {
    const Segmentation parts = segmentation(problem, axis);
    const auto input = static_cast<Dim>(problem.batch.size() + axis);
    const bool is_cropped = parts.count > 1 && axis + 1 < bins.size() && crop_early(builder, parts, segments[axis]);
    if (!parts.is_direct)
      builder.replace_result(middle, input, output_window(problem, axis, is_cropped), parts.results);
    bits += ceil_log2(parts.results);
    graph.gain *= static_cast<Quad>(decimation(problem, axis));
  }
  if (convolution_of(problem)->correlates) transpose_convolution(graph);
  if (goes_by(problem, hadamard_operator()) && is_integer(problem.type)) {
    graph.stages.back().steps.push_back({.kind = Step::Kind::divide, .first_bit = bits});
  }
}

class Convolve final : public ThereAndBack {
 public:
  explicit Convolve(const Transform& via = fft_operator())
      : ThereAndBack({.name = "convolve", .types = via.facts.types, .period_factor = 0, .adjoint = "correlate"}, via) {}

  const Operator& variant(const Options& options) const override {
    static const auto& variants = *new std::array{Convolve(fft_operator()),         Convolve(rfft_operator()),
                                                  Convolve(ntt_operator()),         Convolve(hadamard_operator()),
                                                  Convolve(subset_zeta_operator()), Convolve(superset_zeta_operator())};
    const Operator& chosen = variant_by_via(variants, options);
    if (options.contains("block") && options.at("via") == "hadamard") {
      reject(
          "option 'block' does not apply to convolve: make one block the shape, and count the blocks in batch= and "
          "filters=");
    }
    return chosen;
  }

  std::vector<Option> options() const override {
    std::vector<Option> all = via_.options();
    std::erase_if(all, [](const Option& option) { return option.scope == Option::Scope::spectrum; });
    all.insert(all.end(), {{"via"},
                           {"filter"},
                           {"filters"},
                           {"mode"},
                           {"segment"},
                           {"skip"},
                           {"trim"},
                           {"correlate", Option::Kind::flag},
                           {"prepare", Option::Kind::flag}});
    return all;
  }

  void read(const Options& options, Problem& problem) const override {
    via_.read(options, problem);
    read_convolution(options, problem);
  }

  std::string leading_text(const Problem& problem) const override { return convolution_text(problem); }

  void check(const Problem& problem) const override {
    for (std::vector<int64_t> factors :
         {lengths_of(problem.batch), {convolves(problem) ? prepared_rows(problem) : 1}}) {
      for (size_t axis = 0; axis < problem.axes.size(); ++axis) factors.push_back(segmentation(problem, axis).count);
      check_element_count(problem, std::move(factors));
    }
    if (!convolves(problem) && problem.fusion.ends) reject("'prepare' takes no load or store steps: leave them out");
    via_.check(problem);
  }

  void check_in_place(const Problem& problem) const override { check_same_layout(problem); }

  int64_t transform_length(const Problem& problem, size_t axis) const override {
    return convolution_of(problem)->segment[axis];
  }

  int64_t extent(const Problem& problem, size_t axis, Side side) const override {
    if (convolves(problem))
      return side == Side::input ? problem.axes[axis].length : segmentation(problem, axis).results;
    if (side == Side::input) return convolution_of(problem)->filter[axis];
    return is_right_angle(problem, axis) ? transform_length(problem, axis) / 2 : via_.extent(problem, axis, side);
  }

  StoredType element(const Problem& problem, Side side) const override {
    if (convolves(problem) || side == Side::input) return via_.element(problem, Side::input);
    return {prepared_scalar(problem), via_.facts.spectrum_is_complex};
  }

  // The prepared filter carries the inverse transform's 1/N.
  Quad scale(const Problem& problem) const override {
    if (convolves(problem)) return problem.scale;
    Problem dividing = problem;
    dividing.norm = Norm::forward;
    return via_.scale(dividing) * (is_right_angle(problem, problem.axes.size() - 1) ? 2 : 1);
  }

  Rearrangement simplify(Problem& problem) const override {
    const Rearrangement rearrangement = via_.spell_out(problem);
    auto& convolution = problem.own.edit<Convolution>();
    for (auto axis = std::ssize(problem.axes); axis-- > 0 && problem.axes.size() > 1;) {
      if (problem.axes[axis].length > 1 || convolution.segment[axis] > 1 || !via_.is_identity(problem, axis)) continue;
      problem.axes.erase(problem.axes.begin() + axis);
      convolution.filter.erase(convolution.filter.begin() + axis);
      convolution.segment.erase(convolution.segment.begin() + axis);
      convolution.skipped.erase(convolution.skipped.begin() + axis);
      convolution.trimmed.erase(convolution.trimmed.begin() + axis);
    }
    return rearrangement;
  }

  bool rows_differ(const Problem& problem) const override {
    return convolution_of(problem)->filters > 1 || via_.rows_differ(problem);
  }
  std::optional<LaunchLengths> generalise(Problem& problem) const override { return with_any_length(problem); }

  SearchSpace formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const override {
    SearchSpace space = Transform::formulas(problem, spec, breadth);
    if (!convolves(problem)) return space;
    space.is_mirrored = true;
    space.may_copy_last = !convolution_of(problem)->is_paired;
    for (Factorings& axis : space.axes) axis.balanced -= std::erase_if(axis.all, has_convolution);
    return space;
  }

  Graph graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const override {
    if (!convolves(problem)) return Transform::graph(problem, formula, options);
    const Formula& there = way_there(formula);
    if (has_convolution(there)) reject("convolve(...) can hold neither bluestein nor rader");
    const std::optional<Problem> shorter = in_shorter_segments(problem, there);
    return Transform::graph(shorter ? *shorter : problem, there, options);
  }

  // ml-kem's pairs are not transformed, but its product needs them in registers.
  void add_axis(Line& line) const override {
    if (convolution_of(line.problem)->is_paired && line.axis == 0) return line.builder.add_stage(line.dim, {});
    if (!is_right_angle(line.problem, line.axis)) return via_.add_axis(line);
    line.dim = add_right_angle_dft(line.builder, line.dim, line.factors);
  }

  std::vector<Formula> factorings(const Problem& problem, size_t axis, const FactoringLimits& limits) const override {
    if (is_right_angle(problem, axis)) return right_angle_factorings(transform_length(problem, axis), limits);
    std::vector<Formula> all = via_.factorings(problem, axis, limits);
    for (const int64_t length : shorter_segments(problem, axis)) all.push_back({{Node::Kind::radix, length}});
    return all;
  }

 protected:
  bool keeps_lengths(const Problem& problem) const override {
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
      if (!segmentation(problem, axis).is_direct || extent(problem, axis, Side::input) != problem.axes[axis].length)
        return false;
    }
    return true;
  }

  void add_stages(GraphBuilder& builder, const Problem& problem, const Formula& forward,
                  std::vector<Dim>& lines) const override {
    const GraphBuilder::Mark untouched = builder.mark();
    if (problem.has_any_length) {
      take_any_length(builder, problem, lines[0]);
    } else if (convolves(problem)) {
      cut_segments(builder, problem, lines);
    }
    const std::vector<Dim> segments = lines;
    Transform::add_stages(builder, problem, forward, lines);
    if (convolves(problem)) multiply_and_return(builder, problem, untouched, segments, lines);
  }

  void add_padded_axis(Line& line) const override {
    if (!line.problem.has_any_length) fill_segment(line);
    add_axis(line);
  }
};

}  // namespace

const Transform& convolve_operator() { return record<Convolve>(); }

}  // namespace wingbeat::engine
