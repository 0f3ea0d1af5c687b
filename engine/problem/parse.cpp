#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "engine/common/error.hpp"
#include "engine/problem/base_file.hpp"
#include "engine/problem/butterflies.hpp"
#include "engine/problem/fields.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/problem.hpp"
#include "engine/problem/validate.hpp"
#include "engine/problem/words.hpp"

namespace wingbeat::engine {
namespace {

using Names = std::span<const std::string_view>;

constexpr std::string_view kFlags[] = {"inverse", "inplace", "pad", "centered", "transposed", "negacyclic"};
constexpr std::string_view kSettings[] = {"batch",   "norm",  "scale",  "istride", "ostride",  "idist",   "odist",
                                          "compute", "round", "base",   "block",   "matrices", "modulus", "field",
                                          "root",    "coset", "extend", "iorder",  "oorder"};
constexpr std::string_view kNttOptions[] = {"modulus", "field",  "root",   "negacyclic",
                                            "coset",   "extend", "iorder", "oorder"};

// Spellings that are reserved, so that their errors can say more than "unknown".
constexpr std::string_view kUnbuiltOperators[] = {"convolve"};
constexpr std::string_view kUnbuiltScalars[] = {"f32x2", "f64x2"};
constexpr std::string_view kUnbuiltOptions[] = {"window", "load", "store"};
constexpr std::string_view kOtherOperatorsOptions[] = {"via", "filter", "filters", "mode", "correlate"};

bool contains(Names names, std::string_view name) { return std::find(names.begin(), names.end(), name) != names.end(); }

template <class Enum>
Enum parse_name(std::string_view word, std::string_view kind, Names names, Names unbuilt = {}) {
  const auto found = std::find(names.begin(), names.end(), word);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  if (contains(unbuilt, word)) {
    reject("{} {} is not implemented in this version: use one of {}", kind, shown(word), fmt::join(names, ", "));
  }
  reject("unknown {} {}: use one of {}", kind, shown(word), fmt::join(names, ", "));
}

// The whole of `text`, with an optional sign.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

// "1024", "2^10" or "-2^10".
std::optional<int64_t> parse_integer(std::string_view text) {
  const size_t caret = text.find('^');
  const auto base = parse_number<int64_t>(text.substr(0, caret));
  if (!base || caret == std::string_view::npos) return base;
  const auto exponent = parse_number<uint8_t>(text.substr(caret + 1));
  if (!exponent) return std::nullopt;
  int64_t power = 1;
  for (int step = 0; step < *exponent; ++step) {
    if (__builtin_mul_overflow(power, *base, &power)) return std::nullopt;
  }
  return *base < 0 && power > 0 ? -power : power;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t first = 0; first <= text.size(); first += parts.back().size() + 1) {
    parts.push_back(text.substr(first, text.find(separator, first) - first));
  }
  return parts;
}

std::vector<int64_t> parse_integers(std::string_view text, char separator, std::string_view what) {
  std::vector<int64_t> values;
  for (const std::string_view part : split(text, separator)) {
    const auto value = parse_integer(part);
    if (!value) {
      reject("{} cannot be {}: write 64-bit integers, like 1024, 2^20 or 64{}8", what, shown(text), separator);
    }
    values.push_back(*value);
  }
  return values;
}

std::vector<Axis> parse_axes(std::string_view text, std::string_view what) {
  const std::vector<int64_t> lengths = parse_integers(text, 'x', what);
  std::vector<Axis> axes(lengths.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis].length = lengths[axis];
  return axes;
}

double parse_real(std::string_view text, std::string_view what) {
  const auto value = parse_number<double>(text);
  if (!value || !std::isfinite(*value)) reject("{} cannot be {}: write a finite number, like 0.5", what, shown(text));
  return *value;
}

std::array<double, 4> parse_matrix(std::string_view text) {
  const std::vector<std::string_view> entries = split(text, ',');
  std::array<double, 4> matrix{};
  if (entries.size() != matrix.size()) {
    reject("{} in matrices= is not a 2x2 matrix: write a,b,c,d, with ';' between matrices", shown(text));
  }
  for (size_t entry = 0; entry < matrix.size(); ++entry)
    matrix[entry] = parse_real(entries[entry], "an entry of matrices=");
  return matrix;
}

Base parse_base(std::string_view text) {
  const auto order = parse_integer(text);
  if (!order) {
    std::string path = unquoted_name(text);
    auto matrix = std::make_shared<const SignMatrix>(read_base_file(path));
    return {matrix->order, std::move(path), matrix};
  }
  if (*order < 1 || *order > kMaxBaseOrder)
    reject("base= cannot be {}: orders run from 1 to {}", shown(text), kMaxBaseOrder);
  return {static_cast<int>(*order)};
}

int64_t parse_positive(std::string_view text, std::string_view option, std::string_view example) {
  const auto value = parse_integer(text);
  if (!value || *value < 1) reject("{}= cannot be {}: write {}", option, shown(text), example);
  return *value;
}

Natural parse_wide(std::string_view text, std::string_view option) {
  const auto value = parse_natural(text.substr(text.starts_with('+') ? 1 : 0));
  if (!value) {
    reject("{}= cannot be {}: for ntt, write {}integer of at most 256 bits, like 12289 or 0x3001{}", option,
           shown(text), option == "scale" ? "an " : "a non-negative ", option == "root" ? ", or root=smallest" : "");
  }
  return *value;
}

std::vector<Natural> parse_wide_list(std::string_view text, std::string_view option) {
  std::vector<Natural> values;
  for (const std::string_view part : split(text, ',')) values.push_back(parse_wide(part, option));
  return values;
}

const FieldPreset& parse_field(std::string_view text) {
  if (const FieldPreset* const preset = find_preset(text)) return *preset;
  std::string names;
  for (const FieldPreset& preset : kFieldPresets) names += fmt::format("{}, ", preset.name);
  reject("unknown field {}: use one of {}or give modulus=P", shown(text), names);
}

Scalar parse_compute(std::string_view text) {
  const bool emulated = text.starts_with('e') && text.find('m') != std::string_view::npos;
  if (emulated) reject("compute= {}, an emulated float, is not implemented in this version", shown(text));
  return parse_name<Scalar>(text, "compute= type", kScalarNames, kUnbuiltScalars);
}

bool applies_to(Operator op, std::string_view option) {
  if (option == "base" || option == "transposed" || option == "block") return op == Operator::hadamard;
  if (option == "matrices") return op == Operator::structured;
  if (contains(kNttOptions, option)) return op == Operator::ntt;
  if (op == Operator::ntt) return option != "compute" && option != "round" && option != "centered";
  return option != "norm" || takes_norm(op);
}

void check_option(std::string_view word, Operator op) {
  const std::string_view name = option_name(word);
  if (!applies_to(op, name)) reject("option '{}' does not apply to {}: leave it out", name, name_of(op));
  if (contains(kFlags, name)) {
    if (word != name) reject("option '{}' takes no value: write it alone, or leave it out", name);
  } else if (contains(kSettings, name)) {
    if (word.size() <= name.size() + 1) reject("option '{0}' needs a value: write {0}=VALUE", name);
  } else if (contains(kUnbuiltOptions, name)) {
    reject("option '{}' is not implemented in this version: leave it out", name);
  } else if (contains(kOtherOperatorsOptions, name)) {
    reject("option '{}' does not apply to {}: its operator is not implemented in this version", name, name_of(op));
  } else {
    reject("unknown option {}: the options are {}, {}=", shown(name.empty() ? word : name), fmt::join(kFlags, ", "),
           fmt::join(kSettings, "=, "));
  }
}

// Values by option name. A flag's value is empty.
using Options = std::map<std::string_view, std::string_view>;

Options collect_options(std::span<const std::string> words, Operator op) {
  Options options;
  for (const std::string_view word : words) {
    check_option(word, op);
    const std::string_view name = option_name(word);
    if (!options.emplace(name, word.substr(std::min(name.size() + 1, word.size()))).second) {
      reject("option '{}' is repeated: give it once", name);
    }
  }
  return options;
}

void read_definition(const Options& options, Problem& problem) {
  problem.inverse = options.contains("inverse");
  problem.in_place = options.contains("inplace");
  problem.pad = options.contains("pad");
  problem.centered = options.contains("centered");
  problem.batch = options.contains("batch") ? parse_axes(options.at("batch"), "batch=") : std::vector<Axis>(1);
  problem.compute = options.contains("compute") ? parse_compute(options.at("compute")) : default_compute(problem.type);
  if (options.contains("norm")) problem.norm = parse_name<Norm>(options.at("norm"), "norm", kNormNames);
  if (options.contains("scale") && problem.op != Operator::ntt) {
    problem.scale = parse_real(options.at("scale"), "scale=");
  }
}

void read_butterfly_options(const Options& options, Problem& problem) {
  problem.transposed = options.contains("transposed");
  if (options.contains("base")) problem.base = parse_base(options.at("base"));
  if (options.contains("block")) problem.block = parse_positive(options.at("block"), "block", "a length, like 128");
  if (options.contains("matrices")) {
    for (const std::string_view text : split(options.at("matrices"), ';'))
      problem.matrices.push_back(parse_matrix(text));
  }
  problem.round_each_stage = options.contains("round");
  if (!problem.round_each_stage) return;
  if (options.at("round") != "stage") reject("round= cannot be {}: write round=stage", shown(options.at("round")));
  if (!is_butterfly(problem.op) && problem.op != Operator::fft) {
    reject("option 'round' is not implemented in this version for {}: leave it out", name_of(problem.op));
  }
}

void read_field(const Options& options, NttOptions& ntt) {
  if (options.contains("modulus")) reject("field= sets the modulus: give field= or modulus=, not both");
  const FieldPreset& preset = parse_field(options.at("field"));
  ntt.field = preset.name;
  ntt.moduli = {preset.prime};
  for (const std::string_view option : kNttOptions) {
    if (preset.is_standard && option != "field" && options.contains(option)) {
      reject(
          "option '{}' does not apply to field={}, whose standard fixes the transform: leave it out, or give "
          "modulus={}",
          option, preset.name, to_text(preset.prime));
    }
  }
}

void read_ntt_options(const Options& options, NttOptions& ntt) {
  if (options.contains("field")) read_field(options, ntt);
  if (options.contains("modulus")) ntt.moduli = parse_wide_list(options.at("modulus"), "modulus");
  ntt.smallest_root = options.contains("root") && options.at("root") == "smallest";
  if (options.contains("root") && !ntt.smallest_root) ntt.roots = parse_wide_list(options.at("root"), "root");
  ntt.negacyclic = options.contains("negacyclic");
  if (options.contains("coset")) ntt.coset = parse_wide(options.at("coset"), "coset");
  if (options.contains("extend")) ntt.extend = parse_positive(options.at("extend"), "extend", "a factor, like 2");
  if (options.contains("iorder")) ntt.input_order = parse_name<Order>(options.at("iorder"), "iorder", kOrderNames);
  if (options.contains("oorder")) ntt.output_order = parse_name<Order>(options.at("oorder"), "oorder", kOrderNames);
  if (!options.contains("scale")) return;
  const std::string_view scale = options.at("scale");
  ntt.scale_is_negative = scale.starts_with('-') && parse_natural(scale.substr(1));
  ntt.scale = parse_wide(scale.substr(ntt.scale_is_negative ? 1 : 0), "scale");
}

void read_strides(const Options& options, std::string_view name, Side side, std::vector<Axis>& axes) {
  if (!options.contains(name)) return;
  const std::vector<int64_t> strides = parse_integers(options.at(name), ',', fmt::format("{}=", name));
  if (strides.size() != axes.size()) {
    reject("{}= has {} value(s) and needs {}, one for each axis of {}", name, strides.size(), axes.size(),
           name == stride_option(side) ? "the shape" : "batch=");
  }
  for (size_t axis = 0; axis < axes.size(); ++axis) set_stride(axes[axis], side, strides[axis]);
}

void read_layout(const Options& options, Side side, Problem& problem) {
  read_strides(options, stride_option(side), side, problem.axes);
  read_strides(options, distance_option(side), side, problem.batch);
  if (is_batched(problem) && options.contains(stride_option(side)) && !options.contains(distance_option(side))) {
    reject("{}= with a batch needs {}=, the distance between transforms", stride_option(side), distance_option(side));
  }
}

}  // namespace

Problem parse_problem(std::string_view text) {
  const std::vector<std::string> words = words_of(text);
  Problem problem;
  if (!words.empty()) problem.op = parse_name<Operator>(words[0], "operator", kOperatorNames, kUnbuiltOperators);
  if (words.size() < 3) {
    reject("{} is not a whole problem: write OP SHAPE TYPE [OPTION ...], like 'fft 1024 f32 batch=8'", shown(text));
  }
  problem.axes = parse_axes(words[1], "the shape");
  problem.type = parse_name<Scalar>(words[2], "type", kScalarNames, kUnbuiltScalars);
  const Options options = collect_options(std::span(words).subspan(3), problem.op);
  read_definition(options, problem);
  read_butterfly_options(options, problem);
  if (problem.op == Operator::ntt) read_ntt_options(options, problem.ntt);
  validate_definition(problem);
  problem = with_packed_strides(std::move(problem));
  for (const Side side : kSides) read_layout(options, side, problem);
  validate_layout(problem);
  return problem;
}

}  // namespace wingbeat::engine
