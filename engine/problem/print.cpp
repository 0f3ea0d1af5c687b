#include <fmt/format.h>

#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/operator.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

std::string layout_text(const Problem& problem, Side side) {
  const Problem packed = with_packed_strides(problem);
  const std::vector<int64_t> strides = strides_of(problem.axes, side);
  const std::vector<int64_t> distances = strides_of(problem.batch, side);
  const bool strided = strides != strides_of(packed.axes, side);
  std::string text;
  if (strided) text += fmt::format(" {}={}", stride_option(side), fmt::join(strides, ","));
  if (distances != strides_of(packed.batch, side) || (strided && is_batched(problem))) {
    text += fmt::format(" {}={}", distance_option(side), fmt::join(distances, ","));
  }
  return text;
}

}  // namespace

std::string to_text(const Problem& problem) {
  const std::vector<int64_t> shape = lengths_of(problem.axes);
  const std::vector<int64_t> batch = lengths_of(problem.batch);
  std::string text = fmt::format("{} {} {}", name_of(problem.op), fmt::join(shape, "x"), name_of(problem.type));
  text += problem.op->leading_text(problem);
  if (batch != std::vector<int64_t>{1}) text += fmt::format(" batch={}", fmt::join(batch, "x"));
  if (problem.inverse) text += " inverse";
  if (problem.in_place) text += " inplace";
  if (problem.norm != Norm::backward) text += fmt::format(" norm={}", name_of(problem.norm));
  if (problem.scale != 1) text += fmt::format(" scale={}", problem.scale);
  for (const Side side : kSides) text += layout_text(problem, side);
  if (problem.pad) text += " pad";
  if (problem.centered) text += " centered";
  text += precision_text(problem) + problem.op->trailing_text(problem);
  return text + (problem.round_each_stage ? " round=stage" : "") + fusion_text(problem);
}

}  // namespace wingbeat::engine
