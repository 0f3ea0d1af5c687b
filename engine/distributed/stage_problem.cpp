#include "engine/distributed/stage_problem.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>

namespace wingbeat::engine::distributed {
namespace {

// The largest chunk of any rank.
Box padded_chunk(const Stage& stage, const Layout& layout) {
  return stage.chunk_of({.upper = largest_extents(layout)}, 0);
}

std::string listed(const Point& values, Axes axes, std::string_view separator) {
  std::vector<int64_t> chosen;
  for (int axis = 0; axis < kAxes; ++axis) {
    if (axes[axis]) chosen.push_back(values[axis]);
  }
  return chosen.empty() ? "1" : fmt::format("{}", fmt::join(chosen, separator));
}

// The strides only tell the planner what lies near what. A stage that transforms nothing has a length of 1.
std::string transform_text(const Transform& transform, const Stage& stage) {
  const Box input = padded_chunk(stage, stage.before);
  Axes batch;
  for (int axis = 0; axis < kAxes; ++axis) batch[axis] = !stage.axes[axis] && input.extent(axis) > 1;
  const bool is_real_axis = transform.is_real && stage.axes[kLastAxis];
  const char* const name = is_real_axis ? "rfft" : (transform.is_complex(stage.done) ? "fft" : "hadamard");
  std::string text =
      fmt::format("{} {} {} batch={} norm=none scale={} itype=none otype=none{}", name,
                  listed(transform.shape, stage.axes, "x"), transform.type, listed(input.upper, batch, "x"),
                  stage.scale, transform.is_inverse && stage.axes.any() ? " inverse" : "");
  for (const char side : {'i', 'o'}) {
    const Point strides = packed_strides(side == 'i' ? input : padded_chunk(stage, stage.after));
    text +=
        fmt::format(" {0}stride={1} {0}dist={2}", side, listed(strides, stage.axes, ","), listed(strides, batch, ","));
  }
  return text;
}

std::string place_text(const Stage& stage) {
  Point extents = padded_chunk(stage, stage.before).upper;
  int64_t rows = 1;
  for (int axis = 0; axis < kAxes; ++axis) rows *= stage.axes[axis] ? 1 : extents[axis];
  for (int axis = 0; axis < kAxes; ++axis) extents[axis] *= stage.axes[axis] ? 0 : 1;
  return fmt::format(
      "  const route::Job* const job = at.pointer<const route::Job>({});\n"
      "  const route::Place place = route::place_of<{}, {}>(job, at.position, at.row);\n",
      int{kJobArgument}, rows <= std::numeric_limits<unsigned>::max() ? "unsigned" : "long long",
      fmt::join(extents, ", "));
}

// What load and store code both begin with.
std::string side_text(bool is_complex, const Exchange* exchange) {
  const int parts = is_complex ? 2 : 1;
  return fmt::format(
      "#include \"codelets/hardware.hpp\"\n#include \"codelets/distributed/route.hpp\"\n"
      "using Number = {};\nusing Side = route::{};\n",
      is_complex ? "complex<real>" : "real",
      exchange == nullptr
          ? fmt::format("InArray<real, {}>", parts)
          : fmt::format("InMessages<real, {}, {}, {}>", parts, exchange->format.bits, exchange->format.group_axis));
}

}  // namespace

StageProblem stage_problem(const Transform& transform, const Stage& stage, const Exchange* before,
                           const Exchange* after) {
  std::string text = transform_text(transform, stage);
  const std::string source = fmt::format("at.pointer<const char>({})", int{kSourceArgument});
  std::string absmax;
  if (after != nullptr && after->format.bits > 0 && stage.axes.any()) {
    text += fmt::format(" group={}", after->format.group());
    absmax = ", at.absmax";
  } else if (after != nullptr && after->format.bits > 0) {
    absmax = fmt::format(", route::InArray<real, {}>::absmax(job, {}, place)", after->format.parts, source);
  }
  return {text,
          fmt::format(
              "{}Number load(Number, Element at) {{\n{}  return bit_cast<Number>(Side::load(job, {}, place));\n}}\n",
              side_text(transform.is_complex(stage.done), before), place_text(stage), source),
          fmt::format("{}void store(Number value, Element at) {{\n{}"
                      "  Side::store(job, at.pointer<char>({}), place, bit_cast<Side::Value>(value){});\n}}\n",
                      side_text(transform.is_complex(stage.done | stage.axes), after), place_text(stage),
                      int{kTargetArgument}, absmax)};
}

ProblemHandle create_problem(const StageProblem& problem) {
  const std::array<wingbeat_attachment, 2> code{{{WINGBEAT_LOAD_CODE, problem.load.data(), problem.load.size()},
                                                 {WINGBEAT_STORE_CODE, problem.store.data(), problem.store.size()}}};
  return {detail::result_of<wingbeat_problem*>(wingbeat_problem_create_with, problem.text.c_str(), code.data(),
                                               code.size()),
          wingbeat_problem_destroy};
}

}  // namespace wingbeat::engine::distributed
