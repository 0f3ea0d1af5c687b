#include "engine/operators/jobs/overlap_add.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/list.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

int64_t hop_of(const Problem& problem) { return problem.own.get<OverlapAdd>().hop; }
int64_t frames_over_sample(const Problem& problem) { return ceil_div(problem.axes[1].length, hop_of(problem)); }

// The inverse transform of one frame.
Problem one_frame(const Problem& problem) {
  Problem frame = problem;
  frame.op = &rfft_operator();
  frame.inverse = true;
  frame.axes.erase(frame.axes.begin());
  return frame;
}

class OverlapAdding final : public Transform {
 public:
  OverlapAdding() : Transform({.name = "overlap-add", .types = kHardwareFloats, .period_factor = 0, .adjoint = ""}) {}

  std::vector<Option> options() const override { return {kNorm, kCompute, {"hop"}, {"weighted", Option::Kind::flag}}; }

  void read(const Options& options, Problem& problem) const override {
    if (problem.axes.size() != 2) reject("overlap-add takes two axes, the frames and their length, like 16x1024");
    if (!options.contains("hop")) reject("overlap-add needs hop=, the samples from one frame's start to the next's");
    Transform::read(options, problem);
    problem.own.edit<OverlapAdd>() = {parse_positive(options.at("hop"), "hop", "a count of samples, like 256"),
                                      options.contains("weighted")};
  }

  std::string leading_text(const Problem& problem) const override {
    return fmt::format(" hop={}{}", hop_of(problem), takes_weights(problem) ? " weighted" : "");
  }

  void check(const Problem& problem) const override {
    constexpr int64_t kMostSamples = int64_t{1} << kLog2MaxLength;
    const int64_t frames = problem.axes[0].length;
    if (std::max(problem.axes[1].length, hop_of(problem)) > kMostSamples / frames)
      reject("the frames span over 2^{} samples, which is the limit: take fewer at a time", kLog2MaxLength);
    if (frames < frames_over_sample(problem)) {
      reject("with hop={} a whole sum needs {} frames, and the shape has {}", hop_of(problem),
             frames_over_sample(problem), frames);
    }
    std::vector<int64_t> factors = lengths_of(problem.batch);
    factors.push_back(ceil_div(hop_of(problem), problem.axes[1].length));
    check_element_count(problem, std::move(factors));
    check_hardware_arithmetic(problem);
  }

  void check_in_place(const Problem& /*problem*/) const override { reject("overlap-add cannot be inplace: drop that"); }

  int64_t extent(const Problem& problem, size_t axis, Side side) const override {
    const int64_t length = problem.axes[axis].length;
    if (side == Side::input) return axis == 0 ? length : length / 2 + 1;
    return axis == 0 ? length - frames_over_sample(problem) + 1 : hop_of(problem);
  }
  StoredType element(const Problem& problem, Side side) const override { return {problem.type, side == Side::input}; }
  Quad scale(const Problem& problem) const override { return rfft_operator().scale(one_frame(problem)); }
  Rearrangement simplify(Problem& /*problem*/) const override { return {}; }

  SearchSpace formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const override {
    SearchSpace space = rfft_operator().formulas(one_frame(problem), spec, breadth);
    space.may_isolate_end = true;
    return space;
  }

  // Written from the output, as the cutting of a signal into frames and their forward transforms, and run backwards.
  Graph graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const override {
    GraphBuilder builder = builder_for(problem, options, {.runs_backwards = true});
    const auto hops = static_cast<Dim>(problem.batch.size());
    const int64_t length = problem.axes[1].length;
    const int64_t hop = hop_of(problem);
    const Dim signal = builder.new_dim(builder.graph().extent(hops) * hop);
    builder.add_stage(kNoDim, {});
    builder.merge(signal, {{hops, hop}, {hops + 1, 1}});
    const Dim frames = builder.view_out(signal, {View::Kind::overlapped, {length, hop, takes_weights(problem) ? 1 : 0}},
                                        problem.axes[0].length * length);
    std::vector<Dim> lines{builder.split(frames, lengths_of(problem.axes))[1]};

    // A copy at the formula's end stands for the stage that adds up, so that a cut can come before it.
    Formula forward = reversed(formula);
    if (forward.size() > 1 && forward[0].kind == Node::Kind::copy) forward.erase(forward.begin());
    add_stages(builder, one_frame(problem), forward, lines);
    return builder.finish();
  }

  void add_axis(Line& line) const override { rfft_operator().add_axis(line); }
};

}  // namespace

const Transform& overlap_add_operator() { return record<OverlapAdding>(); }

}  // namespace wingbeat::engine
