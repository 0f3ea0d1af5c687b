#include "engine/emit/callers_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "engine/common/code_text.hpp"
#include "engine/common/split.hpp"
#include "engine/emit/rings.hpp"
#include "engine/emit/types.hpp"
#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {
namespace {

// A #line directive. It gives a fixed name, because the real path is untrusted text. The angle brackets keep the
// compiler from quoting a real file of that name in its messages.
std::string from_line(size_t number, std::string_view name) {
  return fmt::format("#line {} \"<{}.cu>\"\n", number, name);
}

// Whether the code declares or calls a function of this name, other than as a member.
bool names_function(std::string_view bare, std::string_view name) {
  return std::ranges::any_of(places_of(name, bare), [&](size_t at) {
    const bool is_member = bare.substr(0, at).ends_with('.') || bare.substr(0, at).ends_with("->");
    const size_t next = bare.find_first_not_of(kCodeBlanks, at + name.size());
    return !is_member && next < bare.size() && bare[next] == '(';
  });
}

// Turns `member<T>(3)` into `member<T>(wb::ArgumentNumber<3>())`, for which the compiler records what is read.
std::string with_constant_numbers(std::string_view code, std::string_view member) {
  constexpr size_t kLongestCall = 512;
  const std::string bare = bare_code(code);
  std::string text;
  size_t copied = 0;
  for (const size_t at : places_of(member, bare)) {
    const std::string_view call = std::string_view(bare).substr(at, kLongestCall);
    const size_t open = call.find('(');
    const size_t close = call.find_first_not_of("+-0123456789 \t\n", open + 1);
    if (at < copied || open == std::string_view::npos || close == std::string_view::npos || call[close] != ')' ||
        call[call.find_last_not_of(kCodeBlanks, open - 1)] != '>' || call.find_first_of("0123456789", open) > close)
      continue;
    text += fmt::format("{}::wb::ArgumentNumber<{}>()", code.substr(copied, at + open + 1 - copied),
                        code.substr(at + open + 1, close - open - 1));
    copied = at + close;
  }
  return text.append(code.substr(copied));
}

struct SplitCode {
  std::string includes;  // They cannot stand in a namespace, so they move out in front of it.
  std::string rest;
  std::string undefinitions;  // So that the caller's macros do not reach the kernel.
  size_t lines = 0;
};

SplitCode split_directives(std::string_view code, std::string_view name) {
  code.remove_suffix(1);
  const std::string bare = bare_code(code);
  const std::vector<std::string_view> bare_lines = split(bare, '\n');
  SplitCode parts;
  int conditions = 0;
  for (const std::string_view line : split(code, '\n')) {
    std::string_view words = bare_lines[parts.lines++];
    words.remove_prefix(std::min(words.find_first_not_of(kCodeBlanks), words.size()));
    const std::string_view directive = words.starts_with('#') ? first_name(words.substr(1)) : "";
    conditions += directive.starts_with("if") ? 1 : directive == "endif" ? -1 : 0;
    if (directive == "define")
      parts.undefinitions += fmt::format("#undef {}\n", first_name({directive.end(), words.end()}));
    const bool moves = conditions == 0 && directive == "include";
    if (moves) parts.includes += fmt::format("{}{}\n", from_line(parts.lines, name), line);
    parts.rest += fmt::format("{}\n", moves ? "" : line);
  }
  return parts;
}

// The call of the caller's function. In a prime field, what load code returns counts by its value.
std::string call_text(const Schedule& schedule, const Access& access) {
  const EndSteps& steps = *access.end->steps;
  const std::optional<Field>& field = schedule.ring.field;
  std::string call = fmt::format("{0}_code::{0}(value, at)", code_option(steps.side));
  if (!field || steps.side != Side::input || field->takes_signed_words) return call;
  return fmt::format("CongruentWord<real, {}, {}, {}, {}>::of({}, at)", scalar_type(field->word), field->moduli,
                     schedule.table_bytes / field->moduli, steps.has_buffer && is_signed_integer(access.scalar), call);
}

// How the kernel calls one piece of code.
struct Calling {
  std::string_view name;
  std::string aliases;     // Beside `real` and `Element`.
  std::string parameters;  // Before `at`.
  std::string call;
  // What an expression is wrapped in, to make a function of it.
  std::string before_expression;
  std::string after_expression;
};

std::string_view value_type(const EndSteps& steps) { return steps.code_takes_complex ? "complex<real>" : "real"; }

Calling calling_at_end(const EndSteps& steps, std::string_view call) {
  const std::string_view name = code_option(steps.side);
  const std::string parameters = fmt::format("{} value", value_type(steps));
  return {name,
          "",
          parameters,
          fmt::format("return {};", call),
          fmt::format("WB_INLINE auto {}({}, const Element& at) {{ return (\n", name, parameters),
          ");} "};
}

Calling calling_between(const Schedule& schedule) {
  const auto [taken, given] = schedule.between->fields;
  const std::string value = schedule.ring.field ? fmt::format("Residue<{}::Field>", ring_type(schedule))
                                                : std::string(value_type(schedule.between->steps));
  Calling calling{kBetweenOption, fmt::format("using Value = {};\n", value),
                  fmt::format("const AtPoint<Value, {}>& in", taken),
                  fmt::format("AtPoint<Value, {}> out{{{}}}; between(in.field, out.field, at); return out;", given,
                              schedule.ring.field ? "in.field[0]" : "")};
  calling.before_expression = fmt::format(
      "WB_INLINE void between(const Value* in, Value* out, const Element& at) {{ static_assert({}, \"an expression "
      "gives one field: write the function between(in, out, at)\"); [[maybe_unused]] const Value value = in[0]; "
      "out[0] = as_value<Value>((\n",
      given == 1);
  calling.after_expression = "));} ";
  return calling;
}

std::string wrapped_code(const EndSteps& steps, const Calling& calling) {
  const std::string_view name = calling.name;
  std::string text = *steps.code;
  const std::string bare = bare_code(text);
  const bool is_expression = !names_function(bare, name);
  // Drop an expression's trailing semicolons. Any other semicolon becomes a syntax error in the wrapper below.
  for (size_t at = bare.find_last_not_of(" \t\n\v\f;") + 1; is_expression && at < bare.size(); ++at) {
    if (bare[at] == ';') text[at] = ' ';
  }
  const SplitCode code =
      split_directives(with_constant_numbers(with_constant_numbers(text, "pointer"), "scalar"), name);
  const bool has_groups = steps.scale_group > 0;
  // The blank line ends a last line that a backslash continues.
  std::string body = from_line(1, name) + code.rest + "\n" + code.undefinitions + from_line(code.lines, name);
  if (is_expression) body = calling.before_expression + body + calling.after_expression;
  return fmt::format(
      "{0}namespace wb::{1}_code {{\nusing real = {2};\nusing Element = {3}<{4}{5}>;\n{6}"
      "{7}struct WingbeatEntry {{ static WB_INLINE auto call({8}, const Element& at) {{ {9} }} }}; }}\n",
      code.includes, name, scalar_type(steps.real), has_groups ? "PlaceInGroup" : "Place", steps.shape.size(),
      has_groups ? ", real" : "", calling.aliases, body, calling.parameters, calling.call);
}

bool runs_code_between(const LaunchPlan& launch) {
  return std::ranges::any_of(launch.passes, [](const PassPlan& pass) {
    return std::ranges::any_of(pass.stages, [](const StagePlan& stage) {
      return std::ranges::count(stage.operations, Operation::Kind::between, &Operation::kind) > 0;
    });
  });
}

}  // namespace

std::string callers_code(const Schedule& schedule, const LaunchPlan& launch, std::string_view before) {
  std::string text;
  for (const Access* const access :
       {&launch.passes.front().stages.front().load, &launch.passes.back().stages.back().store}) {
    const End* const end = access->end.get();
    if (end == nullptr || end->use != End::Use::transfer || !end->steps->code) continue;
    if (schedule.ring.field && text.empty()) text = "#include \"codelets/fields/code_results.hpp\"\n";
    text += wrapped_code(*end->steps, calling_at_end(*end->steps, call_text(schedule, *access)));
  }
  if (runs_code_between(launch)) text += wrapped_code(schedule.between->steps, calling_between(schedule));
  if (text.empty()) return text;
  return text + from_line(std::ranges::count(before, '\n') + std::ranges::count(text, '\n') + 2, "kernel");
}

}  // namespace wingbeat::engine
