// Problems to and from text.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "engine/common/error.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

constexpr Option kCommonOptions[] = {{"inplace", Option::Kind::flag},
                                     {"instrument", Option::Kind::flag},
                                     {"magnitude", Option::Kind::flag},
                                     {"power", Option::Kind::flag},
                                     {"window", Option::Kind::file},
                                     {"load", Option::Kind::file},
                                     {"store", Option::Kind::file},
                                     {"batch"},
                                     {"scale"},
                                     {"istride"},
                                     {"ostride"},
                                     {"idist"},
                                     {"odist"},
                                     {"accuracy"},
                                     {"widths"},
                                     {"itype"},
                                     {"otype"},
                                     {"quantize"},
                                     {"group"}};

const Option* find_among(std::span<const Option> options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

const std::vector<Option>& known_options() {
  static const std::vector<Option>& known = *[] {
    auto& all = *new std::vector<Option>(std::begin(kCommonOptions), std::end(kCommonOptions));
    for (const Operator* const op : all_operators()) {
      for (const Option& option : op->options()) {
        if (find_among(all, option.name) == nullptr) all.push_back(option);
      }
    }
    return &all;
  }();
  return known;
}

std::vector<Axis> parse_axes(std::string_view text, std::string_view what) {
  return collect(parse_integers(text, 'x', what), [](int64_t length) { return Axis{length}; });
}

void check_spelling(std::string_view word) {
  const std::string_view name = option_name(word);
  const Option* const option = find_option(name);
  if (option == nullptr) {
    std::vector<std::string> names;
    for (const Option& known : known_options())
      names.push_back(fmt::format("{}{}", known.name, known.kind == Option::Kind::flag ? "" : "="));
    reject("unknown option {}: the options are {}", shown(name.empty() ? word : name), fmt::join(names, ", "));
  }
  if (option->kind == Option::Kind::flag) {
    if (word != name) reject("option '{}' takes no value: write it alone, or leave it out", name);
  } else if (word.size() <= name.size() + 1) {
    reject("option '{0}' needs a value: write {0}=VALUE", name);
  }
}

Options collect_options(std::span<const std::string> words) {
  Options options;
  for (const std::string_view word : words) {
    check_spelling(word);
    const std::string_view name = option_name(word);
    if (!options.emplace(name, word.substr(std::min(name.size() + 1, word.size()))).second) {
      reject("option '{}' is repeated: give it once", name);
    }
  }
  return options;
}

void check_applicable(const Options& options, const Operator& op) {
  const std::vector<Option> own = op.options();
  for (const auto& [name, value] : options) {
    if (find_among(kCommonOptions, name) != nullptr) continue;
    const Option* const option = find_among(own, name);
    if (option == nullptr || (option->scope == Option::Scope::filter && op.inner_name().empty()))
      reject("option '{}' does not apply to {}{}{}: leave it out", name, op.facts.name,
             op.inner_name().empty() ? "" : " via=", op.inner_name());
  }
}

void read_definition(const Options& options, Problem& problem) {
  problem.inverse = options.contains("inverse");
  problem.in_place = options.contains("inplace");
  problem.pad = options.contains("pad");
  problem.centered = options.contains("centered");
  problem.batch = options.contains("batch") ? parse_axes(options.at("batch"), "batch=") : std::vector<Axis>(1);
  if (options.contains("norm")) problem.norm = parse_name<Norm>(options.at("norm"), "norm", kNormNames);
  problem.round_each_stage = options.contains("round");
  if (problem.round_each_stage && options.at("round") != "stage")
    reject("round= cannot be {}: write round=stage", shown(options.at("round")));
}

void read_strides(const Options& options, std::string_view name, Side side, std::vector<Axis>& axes) {
  if (!options.contains(name)) return;
  const std::vector<int64_t> strides = parse_integers(options.at(name), ',', fmt::format("{}=", name));
  if (strides.size() != axes.size()) {
    reject("{}= has {} value(s) and needs {}, one for each axis of {}", name, strides.size(), axes.size(),
           name == stride_option(side) ? "the shape" : "batch=");
  }
  for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis].stride(side) = strides[axis];
}

void read_layout(const Options& options, Side side, Problem& problem) {
  read_strides(options, stride_option(side), side, problem.axes);
  read_strides(options, distance_option(side), side, problem.batch);
  if (is_batched(problem) && options.contains(stride_option(side)) && !options.contains(distance_option(side))) {
    reject("{}= with a batch needs {}=, the distance between transforms", stride_option(side), distance_option(side));
  }
}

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

const Option* find_option(std::string_view name) { return find_among(known_options(), name); }

const Operator& operator_named(std::string_view name) {
  const auto names = collect(all_operators(), [](const Operator* op) { return name_of(op); });
  return *all_operators()[place_of_name(name, "operator", names)];
}

Problem parse_problem(std::string_view text) { return parse_problem(text, {}); }

Problem parse_problem(std::string_view text, const Attachments& attachments) {
  const std::vector<std::string> words = words_of(text);
  Problem problem;
  if (!words.empty()) problem.op = &operator_named(words[0]);
  if (words.size() < 3) {
    reject("{} is not a whole problem: write OP SHAPE TYPE [OPTION ...], like 'fft 1024 f32 batch=8'", shown(text));
  }
  problem.axes = parse_axes(words[1], "the shape");
  problem.type = parse_name<Scalar>(words[2], "type", kDataTypeNames);
  const Options options = collect_options(std::span(words).subspan(3));
  problem.op = &problem.op->variant(options);
  check_applicable(options, *problem.op);
  read_definition(options, problem);
  read_precision(options, problem);
  validate_shape(problem);
  problem.op->read(options, problem);
  read_fusion(options, attachments, problem);
  validate_definition(problem);
  problem = with_packed_strides(std::move(problem));
  for (const Side side : kSides) read_layout(options, side, problem);
  validate_layout(problem);
  return problem;
}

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
