#include "engine/runtime/tuning/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cache/hash.hpp"
#include "engine/common/code_text.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"

namespace wingbeat::engine {
namespace {

// It errs towards yes, since a number may be computed and another file may hold anything.
bool may_use_arguments(std::string_view code) {
  const std::string bare = bare_code(code);
  return std::ranges::any_of(std::array{"pointer", "scalar", "arguments", "include"},
                             [&](const char* name) { return !places_of(name, bare).empty(); });
}

}  // namespace

Problem with_runnable_code(Problem problem) {
  Ends ends = ends_of(problem);
  for (const Side side : kSides) {
    Ends::OneSide& end = ends.at(side);
    if (!end.code || (end.has_buffer && !may_use_arguments(end.code->text))) continue;
    const bool is_stored_complex = stored_type(problem, side).is_complex;
    const bool is_own_complex = is_complex(problem, side) && (side == Side::input || ends.detector == Detector::none);
    const bool drops_part = is_stored_complex != is_own_complex && is_stored_complex == (side == Side::input);
    const bool has_groups = side == Side::output && ends.group != 0;
    end.code = {"",
                fmt::format("{}{}\n", drops_part ? "value.re + value.im" : "value", has_groups ? " * at.absmax" : "")};
    end.has_buffer = true;
    if (problem.type == Scalar::u256) end.type.reset();
  }
  return with_ends(std::move(problem), std::move(ends));
}

bool has_comparable_output(const Problem& problem) {
  const Ends& ends = ends_of(problem);
  return ends.sides == Ends{}.sides && !ends.quantized &&
         (problem.type != Scalar::f16 || (ends.detector != Detector::power && !ends.window));
}

std::string take_content(Problem& form) {
  Ends ends = ends_of(form);
  std::string text;
  for (const Side side : kSides) {
    std::optional<Code>& code = ends.at(side).code;
    if (code) text += fmt::format(" {}=:{}", code_option(side), cache::to_hex(cache::hash_of(code->text)));
    code.reset();
  }
  if (ends.window) text += fmt::format(" window=:{}", ends.window->values->size());
  ends.window.reset();
  form = with_ends(std::move(form), std::move(ends));
  return text;
}

}  // namespace wingbeat::engine
