#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "engine/common/error.hpp"
#include "engine/problem/base_file.hpp"
#include "engine/problem/butterflies.hpp"
#include "engine/problem/convolution.hpp"
#include "engine/problem/fields.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/options.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/problem.hpp"
#include "engine/problem/validate.hpp"
#include "engine/problem/words.hpp"

namespace wingbeat::engine {
namespace {

constexpr std::string_view kFlags[] = {"inverse",    "inplace",   "pad",     "centered",   "transposed",
                                       "negacyclic", "correlate", "prepare", "instrument", "magnitude",
                                       "power",      "isigned",   "fsigned"};
constexpr std::string_view kSettings[] = {"batch",   "norm",  "scale",   "istride",  "ostride",  "idist",   "odist",
                                          "compute", "round", "base",    "block",    "matrices", "modulus", "field",
                                          "root",    "coset", "extend",  "iorder",   "oorder",   "via",     "filter",
                                          "filters", "mode",  "segment", "accuracy", "widths",   "window",  "load",
                                          "store",   "itype", "otype",   "quantize", "group"};
constexpr std::string_view kConvolveOptions[] = {"via", "filter", "filters", "mode", "segment", "correlate", "prepare"};
// They shape a spectrum, which a convolution never shows.
constexpr std::string_view kSpectrumOptions[] = {"inverse",    "norm",  "pad",    "centered", "round", "base",
                                                 "transposed", "block", "extend", "iorder",   "oorder"};
constexpr std::string_view kNttOptions[] = {"modulus", "field",  "root",   "negacyclic",
                                            "coset",   "extend", "iorder", "oorder"};

std::vector<Axis> parse_axes(std::string_view text, std::string_view what) {
  const std::vector<int64_t> lengths = parse_integers(text, 'x', what);
  std::vector<Axis> axes(lengths.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis].length = lengths[axis];
  return axes;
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

Natural parse_wide(std::string_view text, std::string_view option) {
  const auto value = parse_natural(text.substr(text.starts_with('+') ? 1 : 0));
  if (!value) {
    reject("{}= cannot be {}: for ntt, write {}integer of at most 256 bits, like 12289 or 0x3001{}", option,
           shown(text), option == "scale" ? "an " : "a non-negative ", option == "root" ? ", or root=smallest" : "");
  }
  return *value;
}

std::vector<Natural> parse_wide_list(std::string_view text, std::string_view option) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() > kMaxModuli) {
    reject("{}= lists {} values, and the limit is {}: share them among several plans", option, parts.size(),
           kMaxModuli);
  }
  std::vector<Natural> values;
  values.reserve(parts.size());
  for (const std::string_view part : parts) values.push_back(parse_wide(part, option));
  return values;
}

const FieldPreset& parse_field(std::string_view text) {
  if (const FieldPreset* const preset = find_preset(text)) return *preset;
  std::string names;
  for (const FieldPreset& preset : kFieldPresets) names += fmt::format("{}, ", preset.name);
  reject("unknown field {}: use one of {}or give modulus=P", shown(text), names);
}

bool applies_to(const Problem& problem, std::string_view option) {
  const Operator op = problem.op;
  if (contains(kConvolveOptions, option)) return problem.convolution.has_value();
  if (problem.convolution && contains(kSpectrumOptions, option)) return false;
  if (option == "base" || option == "transposed" || option == "block") return op == Operator::hadamard;
  if (option == "matrices") return op == Operator::structured;
  if (contains(kNttOptions, option) || option == "isigned") return op == Operator::ntt;
  if (option == "fsigned") return op == Operator::ntt && problem.convolution;
  if (op == Operator::ntt) return option != "compute" && option != "round" && option != "centered";
  return option != "norm" || takes_norm(op);
}

void check_option(std::string_view word, const Problem& problem) {
  const std::string_view name = option_name(word);
  if (name == "block" && problem.convolution && problem.op == Operator::hadamard) {
    reject(
        "option 'block' does not apply to convolve: make one block the shape, and count the blocks in batch= and "
        "filters=");
  }
  if (!applies_to(problem, name)) {
    reject("option '{}' does not apply to {}{}: leave it out", name, problem.convolution ? "convolve via=" : "",
           name_of(problem.op));
  }
  if (contains(kFlags, name)) {
    if (word != name) reject("option '{}' takes no value: write it alone, or leave it out", name);
  } else if (contains(kSettings, name)) {
    if (word.size() <= name.size() + 1) reject("option '{0}' needs a value: write {0}=VALUE", name);
  } else {
    reject("unknown option {}: the options are {}, {}=", shown(name.empty() ? word : name), fmt::join(kFlags, ", "),
           fmt::join(kSettings, "=, "));
  }
}

Options collect_options(std::span<const std::string> words, const Problem& problem) {
  Options options;
  for (const std::string_view word : words) {
    check_option(word, problem);
    const std::string_view name = option_name(word);
    if (!options.emplace(name, word.substr(std::min(name.size() + 1, word.size()))).second) {
      reject("option '{}' is repeated: give it once", name);
    }
  }
  return options;
}

void read_operator(std::span<const std::string> words, Problem& problem) {
  if (words[0] != kConvolveName) {
    std::vector<std::string_view> names(kOperatorNames.begin(), kOperatorNames.end());
    names.push_back(kConvolveName);
    problem.op = parse_name<Operator>(words[0], "operator", names);
    return;
  }
  problem.convolution.emplace();
  const auto via =
      std::find_if(words.begin(), words.end(), [](const std::string& word) { return word.starts_with("via="); });
  if (words.size() >= 3) problem.op = parse_via(via == words.end() ? "" : std::string_view(*via).substr(4));
}

void read_definition(const Options& options, Problem& problem) {
  problem.inverse = options.contains("inverse");
  problem.in_place = options.contains("inplace");
  problem.pad = options.contains("pad");
  problem.centered = options.contains("centered");
  problem.batch = options.contains("batch") ? parse_axes(options.at("batch"), "batch=") : std::vector<Axis>(1);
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
  ntt.input_is_signed = options.contains("isigned");
  ntt.filter_is_signed = options.contains("fsigned");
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

Problem parse_problem(std::string_view text) { return parse_problem(text, {}); }

Problem parse_problem(std::string_view text, const Attachments& attachments) {
  const std::vector<std::string> words = words_of(text);
  Problem problem;
  if (!words.empty()) read_operator(words, problem);
  if (words.size() < 3) {
    reject("{} is not a whole problem: write OP SHAPE TYPE [OPTION ...], like 'fft 1024 f32 batch=8'", shown(text));
  }
  problem.axes = parse_axes(words[1], "the shape");
  problem.type = parse_name<Scalar>(words[2], "type", kDataTypeNames);
  const Options options = collect_options(std::span(words).subspan(3), problem);
  read_definition(options, problem);
  read_precision(options, problem);
  read_butterfly_options(options, problem);
  if (problem.op == Operator::ntt) read_ntt_options(options, problem.ntt);
  if (problem.convolution) read_convolution(options, problem);
  read_fusion(options, attachments, problem);
  validate_definition(problem);
  problem = with_packed_strides(std::move(problem));
  for (const Side side : kSides) read_layout(options, side, problem);
  validate_layout(problem);
  return problem;
}

}  // namespace wingbeat::engine
