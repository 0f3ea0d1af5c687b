#include "engine/operators/convolve/stages.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"

namespace wingbeat::engine {
namespace {

View input_window(const Problem& problem, size_t axis) {
  const Segmentation parts = segmentation(problem, axis);
  const int64_t length = problem.axes[axis].length;
  const bool wraps = convolution_of(problem)->mode == ConvolutionMode::cyclic;
  if (parts.count == 1 && !wraps) return {View::Kind::zero_extended, {length}};
  return {View::Kind::window, {transform_length(problem, axis), parts.hop, parts.lead, length, wraps ? 1 : 0}};
}

View output_window(const Problem& problem, size_t axis) {
  const Segmentation parts = segmentation(problem, axis);
  if (parts.count == 1) return {View::Kind::zero_extended, {parts.results}};
  return {View::Kind::window, {transform_length(problem, axis), parts.hop, 0, parts.results, 0}};
}

// The array that `prepare` wrote. It is packed, except that the two terms of each ml-kem pair stay neighbours.
Array prepared_filter(const Graph& graph, const Problem& problem, const std::vector<Dim>& bins) {
  const bool is_complex = graph.stages.back().is_complex;
  Binding binding{.type = {prepared_scalar(problem), is_complex}, .differs_by_row = prepared_rows(problem) > 1};
  int64_t stride = is_complex ? 2 : 1;
  for (size_t axis = bins.size(); axis-- > 0; stride *= graph.extent(bins[axis]))
    binding.strides.push_back({bins[axis], stride});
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

}  // namespace

void cut_segments(GraphBuilder& builder, const Problem& problem, std::vector<Dim>& lines) {
  for (size_t axis = 0; axis < lines.size(); ++axis) {
    const int64_t count = segmentation(problem, axis).count;
    const int64_t length = transform_length(problem, axis);
    if (count == 1) continue;
    const Dim all = builder.view_in(lines[axis], input_window(problem, axis), count * length);
    lines[axis] = builder.split(all, {count, length})[1];
  }
}

void fill_segment(Line& line) {
  const Segmentation parts = segmentation(line.problem, line.axis);
  const int64_t filter = convolution_of(line.problem)->filter[line.axis];
  if (convolves(line.problem)) {
    if (!parts.is_direct && parts.count == 1) line.in(input_window(line.problem, line.axis), line.n);
  } else if (parts.turn != 0) {
    line.in({View::Kind::turned, {line.n, parts.turn, filter}}, line.n);
  } else if (filter != line.n) {
    line.in({View::Kind::zero_extended, {filter}}, line.n);
  }
}

void multiply_and_return(GraphBuilder& builder, const Problem& problem, const GraphBuilder::Mark& start,
                         const std::vector<Dim>& bins) {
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
    if (!parts.is_direct) builder.replace_result(middle, input, output_window(problem, axis), parts.results);
    bits += ceil_log2(parts.results);
  }
  if (convolution_of(problem)->correlates) transpose_convolution(graph);
  if (goes_by(problem, hadamard_operator()) && is_integer(problem.type)) {
    graph.stages.back().steps.push_back({.kind = Step::Kind::divide, .first_bit = bits});
  }
}

}  // namespace wingbeat::engine
