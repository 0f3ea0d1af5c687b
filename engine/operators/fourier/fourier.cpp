// fft and rfft.
#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/list.hpp"

namespace wingbeat::engine {
namespace {

class Fft final : public Transform {
 public:
  Fft() : Transform({.name = "fft", .signal_is_complex = true, .spectrum_is_complex = true}) {}

  std::vector<Option> options() const override {
    std::vector<Option> all = Transform::options();
    all.insert(all.end(), {kCentered, kRound});
    return all;
  }

  void check(const Problem& problem) const override {
    for (size_t axis = 0; problem.round_each_stage && axis < problem.axes.size(); ++axis) {
      if (is_power_of_two(transform_length(problem, axis))) continue;
      reject("round=stage needs power-of-two lengths, and {} is not one: add pad", problem.axes[axis].length);
    }
  }

  void add_axis(Line& line) const override { line.dft({line.problem.inverse ? 1 : -1}); }

  Core core(const Problem& problem, size_t axis) const override {
    return {engine::transform_length(problem, axis), false};
  }
  bool is_bare_dft(const Problem& problem) const override { return !problem.centered; }
};

// The last axis turns reals into pairs, and the others are complex.
class Rfft final : public Transform {
 public:
  Rfft() : Transform({.name = "rfft", .spectrum_is_complex = true, .spectrum_single_ends = kFirstEnd | kLastEnd}) {}

  std::vector<Option> options() const override {
    std::vector<Option> all = Transform::options();
    all.push_back({"conjugate", Option::Kind::flag, Option::Scope::spectrum});
    return all;
  }
  void read(const Options& options, Problem& problem) const override {
    Transform::read(options, problem);
    problem.conjugates = options.contains("conjugate");
  }
  std::string trailing_text(const Problem& problem) const override {
    return Transform::trailing_text(problem) + (problem.conjugates ? " conjugate" : "");
  }

  // A conjugate spectrum is conjugated along the real axis. The others then only need the opposite sign.
  void add_axis(Line& line) const override {
    const int sign = line.problem.inverse ? 1 : -1;
    const Core own = core(line.problem, line.axis);
    if (!own.is_real) return line.dft({line.problem.conjugates ? -sign : sign});
    // This line is the last of the live dimensions, and the axis before it may have been split already.
    const std::vector<Dim> live = line.builder.mark().live;
    line.real_dft(sign, own.has_neighbours ? live[live.size() - 2] : kNoDim);
    if (line.problem.conjugates) line.out({View::Kind::conjugated}, line.n / 2 + 1);
  }

  Core core(const Problem& problem, size_t axis) const override {
    // A view of the neighbouring axis cannot lie amid the line's own.
    const bool has_views = problem.pad || problem.conjugates || is_pruned(problem.axes[axis]);
    return {.length = engine::transform_length(problem, axis),
            .is_real = axis + 1 == problem.axes.size(),
            .has_neighbours = axis > 0 && problem.op == this && !has_views};
  }
  bool is_identity(const Problem& problem, size_t axis) const override { return axis + 1 < problem.axes.size(); }
  bool runs_backwards(const Problem& problem) const override { return problem.inverse; }
  bool is_bare_dft(const Problem& /*problem*/) const override { return true; }
};

}  // namespace

const Transform& fft_operator() { return record<Fft>(); }
const Transform& rfft_operator() { return record<Rfft>(); }

}  // namespace wingbeat::engine
