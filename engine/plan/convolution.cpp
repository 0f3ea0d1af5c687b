#include "engine/plan/convolution.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/chain.hpp"
#include "engine/problem/convolution.hpp"

namespace wingbeat::engine {
namespace {

View input_window(const Problem& problem, size_t axis) {
  const Segmentation parts = segmentation(problem, axis);
  const int64_t length = problem.axes[axis].length;
  const bool wraps = problem.convolution->mode == ConvolutionMode::cyclic;
  if (parts.count == 1 && !wraps) return {View::Kind::zero_extended, {length}};
  return {View::Kind::window, {transform_length(problem, axis), parts.hop, parts.lead, length, wraps ? 1 : 0}};
}

View output_window(const Problem& problem, size_t axis) {
  const Segmentation parts = segmentation(problem, axis);
  if (parts.count == 1) return {View::Kind::zero_extended, {parts.results}};
  return {View::Kind::window, {transform_length(problem, axis), parts.hop, 0, parts.results, 0}};
}

// The filter's own plan stores it packed, but for ml-kem's pairs, which stay neighbours as they were in its input.
Step product_step(const Flow& flow, const Problem& problem, const std::vector<Dim>& bins) {
  Step step{.kind = Step::Kind::spectrum, .spectrum = flow.stages.back().write};
  if (problem.convolution->is_paired) {
    const int64_t length = flow.extent(bins[1]);
    step.index = {{bins[0], 1}, {bins[1], 2}};
    step.position = {{bins[1], 1}};
    step.table = {.length = length, .count = length, .axis = 1, .twist_power = 1};
    return step;
  }
  int64_t stride = flow.stages.back().is_complex ? 2 : 1;
  for (size_t axis = bins.size(); axis-- > 0; stride *= flow.extent(bins[axis]))
    step.index.push_back({bins[axis], stride});
  return step;
}

// The transpose of a convolution takes the way back first. Between complex roots that comes to conjugating the filter.
void transpose_convolution(Flow& flow, const Problem& problem) {
  const bool is_fourier = problem.op == Operator::fft || problem.op == Operator::rfft;
  for (Stage& stage : flow.stages) {
    for (Step& step : stage.steps) step.sign *= !is_fourier || step.kind == Step::Kind::spectrum ? -1 : 1;
  }
}

}  // namespace

const Formula& forward_half(const Problem& problem, const Formula& formula) {
  const bool is_wrapped = formula.size() == 1 && formula[0].kind == Node::Kind::convolve;
  if (is_wrapped && !convolves(problem)) reject("only a convolution's formula stands in convolve(...)");
  if (!is_wrapped && convolves(problem)) reject("a convolution's formula is its forward transform's, in convolve(...)");
  const Formula& forward = is_wrapped ? formula[0].inner : formula;
  if (is_wrapped && has_convolution(forward)) reject("convolve(...) can hold neither bluestein nor rader");
  return forward;
}

void cut_segments(FlowBuilder& builder, const Problem& problem, std::vector<Dim>& lines) {
  for (size_t axis = 0; axis < lines.size(); ++axis) {
    const int64_t count = segmentation(problem, axis).count;
    const int64_t length = transform_length(problem, axis);
    if (count == 1) continue;
    const Dim all = builder.view_in(lines[axis], input_window(problem, axis), count * length);
    lines[axis] = builder.split(all, {count, length})[1];
  }
}

Dim fill_segment(FlowBuilder& builder, const Problem& problem, size_t axis, Dim line) {
  const Segmentation parts = segmentation(problem, axis);
  const int64_t length = transform_length(problem, axis);
  if (convolves(problem)) {
    return parts.is_direct || parts.count > 1 ? line : builder.view_in(line, input_window(problem, axis), length);
  }
  const int64_t filter = problem.convolution->filter[axis];
  if (parts.turn != 0) return builder.view_in(line, {View::Kind::turned, {length, parts.turn, filter}}, length);
  return filter == length ? line : builder.view_in(line, {View::Kind::zero_extended, {filter}}, length);
}

void multiply_and_return(FlowBuilder& builder, const Problem& problem, const FlowBuilder::Mark& start,
                         const std::vector<Dim>& bins) {
  Flow& flow = builder.flow();
  const size_t middle = flow.stages.size() - 1;
  if (problem.convolution->is_paired && flow.stages[middle].unit != bins[0]) {
    reject("ml-kem's product needs its pairs in registers: end the formula with [2]");
  }
  builder.mirror(start, product_step(flow, problem, bins), -1);
  int bits = 0;
  for (size_t axis = 0; axis < bins.size(); ++axis) {
    const Segmentation parts = segmentation(problem, axis);
    const auto input = static_cast<Dim>(problem.batch.size() + axis);
    if (!parts.is_direct) builder.return_through(middle, input, output_window(problem, axis), parts.results);
    bits += ceil_log2(parts.results);
  }
  if (problem.convolution->correlates) transpose_convolution(flow, problem);
  if (problem.op == Operator::hadamard && is_integer(problem.type)) {
    flow.stages.back().steps.push_back({.kind = Step::Kind::divide, .first_bit = bits});
  }
}

const Step* spectrum_step(const Stage& stage) {
  const auto found = std::find_if(stage.steps.begin(), stage.steps.end(),
                                  [](const Step& step) { return step.kind == Step::Kind::spectrum; });
  return found == stage.steps.end() ? nullptr : &*found;
}

std::vector<Dim> filter_order(const Step& product, std::vector<Dim> digits) {
  const Chain chain = resolve(product.index, product.spectrum);
  digits = chain.by_distance(std::move(digits));
  std::stable_partition(digits.begin(), digits.end(), [&](Dim dim) { return chain.reach(dim).distance > 0; });
  return digits;
}

}  // namespace wingbeat::engine
