#include <fmt/format.h>

#include "engine/problem/convolution.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/problem.hpp"
#include "engine/problem/words.hpp"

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

std::string butterfly_text(const Problem& problem) {
  std::string text;
  const Base& base = problem.base;
  if (base.order != 0) text += " base=" + (base.matrix ? quoted_name(base.path) : std::to_string(base.order));
  if (problem.transposed) text += " transposed";
  if (problem.block != 0) text += fmt::format(" block={}", problem.block);
  for (size_t stage = 0; stage < problem.matrices.size(); ++stage) {
    text += fmt::format("{}{}", stage == 0 ? " matrices=" : ";", fmt::join(problem.matrices[stage], ","));
  }
  if (problem.round_each_stage) text += " round=stage";
  return text;
}

std::string list_text(std::string_view option, const std::vector<Natural>& values) {
  std::string text;
  for (const Natural& value : values) text += (text.empty() ? fmt::format(" {}=", option) : ",") + to_text(value);
  return text;
}

std::string ntt_text(const NttOptions& ntt) {
  std::string text = ntt.field.empty() ? list_text("modulus", ntt.moduli) : " field=" + ntt.field;
  text += ntt.smallest_root ? " root=smallest" : list_text("root", ntt.roots);
  if (ntt.negacyclic) text += " negacyclic";
  if (ntt.input_is_signed) text += " isigned";
  if (ntt.filter_is_signed) text += " fsigned";
  if (ntt.coset != 1) text += " coset=" + to_text(ntt.coset);
  if (ntt.extend != 1) text += fmt::format(" extend={}", ntt.extend);
  for (const Side side : kSides) {
    if (ntt.order(side) == Order::reversed) text += fmt::format(" {}=reversed", order_option(side));
  }
  if (ntt.scale != 1 || ntt.scale_is_negative) {
    text += fmt::format(" scale={}{}", ntt.scale_is_negative ? "-" : "", to_text(ntt.scale));
  }
  return text;
}

}  // namespace

std::string_view name_of(Operator op) { return kOperatorNames.at(static_cast<size_t>(op)); }
std::string_view name_of(Scalar scalar) { return kScalarNames.at(static_cast<size_t>(scalar)); }

std::string to_text(const Problem& problem) {
  const std::vector<int64_t> shape = lengths_of(problem.axes);
  const std::vector<int64_t> batch = lengths_of(problem.batch);
  std::string text = fmt::format("{} {} {}", problem.convolution ? kConvolveName : name_of(problem.op),
                                 fmt::join(shape, "x"), name_of(problem.type));
  if (problem.convolution) text += convolution_text(problem);
  if (batch != std::vector<int64_t>{1}) text += fmt::format(" batch={}", fmt::join(batch, "x"));
  if (problem.inverse) text += " inverse";
  if (problem.in_place) text += " inplace";
  if (problem.norm != Norm::backward) text += fmt::format(" norm={}", name_of(problem.norm));
  if (problem.scale != 1) text += fmt::format(" scale={}", problem.scale);
  for (const Side side : kSides) text += layout_text(problem, side);
  if (problem.pad) text += " pad";
  if (problem.centered) text += " centered";
  return text + precision_text(problem) + butterfly_text(problem) + ntt_text(problem.ntt) + fusion_text(problem);
}

}  // namespace wingbeat::engine
