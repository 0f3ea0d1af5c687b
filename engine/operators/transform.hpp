// The base of operators that apply one transform along each axis in turn, from the last to the first. It answers most
// of the record, so a derived class need only give its facts and `add_axis`.
#pragma once

#include "engine/operators/extents.hpp"
#include "engine/operators/fourier/dft.hpp"
#include "engine/operators/fourier/factorings.hpp"
#include "engine/problem/operator.hpp"

namespace wingbeat::engine {

// One axis on its way from signal to spectrum. If the graph runs backwards, "in" is the problem's output.
struct Line {
  GraphBuilder& builder;
  const Problem& problem;
  const Formula& factors;
  size_t axis;
  int64_t n;  // The transform's length.
  Dim dim;    // What holds the line now.

  void in(View view, int64_t extent, Element element = Element::same) {
    dim = builder.view_in(dim, std::move(view), extent, element);
  }
  void out(View view, int64_t extent, Element element = Element::same) {
    dim = builder.view_out(dim, std::move(view), extent, element);
  }
  void dft(const DftForm& form) { add_dft(builder, dim, factors, form); }
  // Leaves the half spectrum. The sign is -1, or +1 in a graph that runs backwards.
  void real_dft(int sign, Dim neighbour = kNoDim) { dim = add_real_dft(builder, dim, factors, sign, neighbour); }
};

class Transform : public Operator {
 public:
  using Operator::Operator;

  std::vector<Option> options() const override { return {kInverse, kPad, kNorm, kCompute, kSamples, kModes, kBins}; }
  void read(const Options& options, Problem& problem) const override;
  std::string trailing_text(const Problem& problem) const override { return extents_text(problem); }
  void check_in_place(const Problem& problem) const override;
  int64_t transform_length(const Problem& problem, size_t axis) const override;
  int64_t extent(const Problem& problem, size_t axis, Side side) const override;
  StoredType element(const Problem& problem, Side side) const override;
  Quad scale(const Problem& problem) const override;
  Rearrangement simplify(Problem& problem) const override;
  std::string take_key(Problem& problem) const override;
  std::optional<LaunchLengths> generalise(Problem& problem) const override { return with_any_extent(problem); }
  SearchSpace formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const override;
  Graph graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const override;
  // The same, forwards or backwards as `course` says. A transform for which `runs_backwards` decides the direction must
  // be given that one.
  Graph directed_graph(const Problem& problem, const Formula& formula, const GraphOptions& options,
                       Course course) const;

  // ---- One axis. The defaults suit views around a real DFT of the axis's length. ----
  virtual void add_axis(Line& line) const = 0;
  // The DFT that the axis comes down to, and the ways worth trying to factor it.
  virtual Core core(const Problem& problem, size_t axis) const {
    return {problem.op->transform_length(problem, axis), true};
  }
  virtual std::vector<Formula> factorings(const Problem& problem, size_t axis, const FactoringLimits& limits) const {
    return axis_factorings(core(problem, axis), limits);
  }
  // The factorings whose first run is short enough to share the previous axis's pass.
  virtual std::vector<Formula> lopsided(const Problem& problem, size_t axis, FactoringLimits limits) const {
    return lopsided_factorings(core(problem, axis).length, limits);
  }
  virtual DftForm form(const Problem& /*problem*/, size_t /*axis*/) const { return {}; }
  // The points that one transform mixes, which the norm counts.
  virtual int64_t mixed_length(const Problem& problem, size_t axis) const {
    return problem.op->transform_length(problem, axis);
  }
  // Whether an axis of one point can be left out.
  virtual bool is_identity(const Problem& /*problem*/, size_t /*axis*/) const { return true; }

  // ---- All axes ----
  // Rewrites its options as plainer ones, before axes are dropped.
  virtual Rearrangement spell_out(Problem& /*problem*/) const { return {}; }
  // Whether its graph, and so its formula, is the forward transform's in reverse.
  virtual bool runs_backwards(const Problem& /*problem*/) const { return false; }
  // Whether its DFTs read and write the caller's arrays directly, with no view between.
  virtual bool is_bare_dft(const Problem& /*problem*/) const { return false; }
  // Whether each result takes the place of an input with the same digits.
  virtual bool keeps_positions(const Problem& /*problem*/) const { return false; }
  virtual Ring ring(const Problem& problem, Arithmetic arithmetic) const;
  // The arithmetic for a convolution. It is never f16, since no scaling keeps a product of spectra within that range.
  virtual Scalar product_scalar(const Problem& problem) const {
    return problem.compute == Scalar::f16 ? Scalar::f32 : problem.compute;
  }
  virtual void add_facts(const Problem& /*problem*/, SearchSpace& /*space*/) const {}
  virtual void add_facts(const Problem& /*problem*/, Graph& graph) const { graph.growth = Growth::spectra; }

  // ---- Wrapping: the transform to ask for all that is under "One axis" and "All axes" ----
  virtual const Transform& inner() const { return *this; }

 protected:
  // It starts with the dimensions of the input, or of the output if it runs backwards.
  GraphBuilder builder_for(const Problem& problem, const GraphOptions& options, Course course) const;
  virtual bool keeps_lengths(const Problem& problem) const;
  // Adds the stages of the forward formula, and leaves the results' dimensions in `lines`.
  virtual void add_stages(GraphBuilder& builder, const Problem& problem, const Formula& forward,
                          std::vector<Dim>& lines) const;
  // `add_axis`, with the padding, pruning and centring around it.
  virtual void add_padded_axis(Line& line) const;

 private:
  bool splits_early(const Problem& problem, size_t axis) const;
};

// The single instance of this record class with these constructor arguments. Like every static that a problem needs, it
// is never destroyed, since an exit handler may still make plans.
template <class Record, auto... kArguments>
const Transform& record() {
  static const Record& instance = *new Record(kArguments...);
  return instance;
}

// The problem's transform. For a convolution or a round trip, that is the one that via= names.
inline const Transform& transform_of(const Problem& problem) {
  return static_cast<const Transform*>(problem.op)->inner();
}
inline bool goes_by(const Problem& problem, const Transform& transform) { return &transform_of(problem) == &transform; }

}  // namespace wingbeat::engine
