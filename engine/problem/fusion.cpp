#include "engine/problem/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cache/hash.hpp"
#include "engine/common/code_text.hpp"
#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/files/refuse.hpp"
#include "engine/math/integers.hpp"
#include "engine/npy/npy.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/names.hpp"

namespace wingbeat::engine {
namespace {

constexpr std::string_view kComplexPrefix = "complex-";
constexpr std::array<std::string_view, 3> kQuantizedNames{"i8", "f8e4m3", "f8e5m2"};

std::string_view type_option(Side side) { return side == Side::input ? "itype" : "otype"; }

void refuse_both(const Options& options, std::string_view name) {
  if (options.contains(name)) reject("{}= names a file, and its content is attached too: give one of the two", name);
}

// Whether the values that reach the side's code, or its conversion, are complex.
bool steps_get_complex(const Problem& problem, Side side) {
  if (side == Side::input) return stored_type(problem, side).is_complex;
  return is_complex(problem, side) && ends_of(problem).detector == Detector::none;
}

// The elements in a whole scale group, at most the last axis. 0 if nothing needs an absmax.
int64_t group_size(const Problem& problem) {
  const Ends& ends = ends_of(problem);
  if (!ends.quantized && ends.group == 0) return 0;
  return std::min(ends.group == 0 ? INT64_MAX : ends.group, callers_shape(problem, Side::output).back());
}

int64_t groups_per_batch_step(const Problem& problem) {
  const std::optional<Numbering>& numbering = ends_of(problem).numbering;
  std::vector<int64_t> rows = lengths_of(problem.batch);
  rows.front() = 1;
  if (numbering && numbering->has_new_batch_axis) rows.pop_back();
  return npy::element_count(rows) * npy::element_count(groups_shape(problem));
}

Weights read_window_file(const std::string& path) {
  try {
    const npy::NpyArray array = npy::read_npy(path, kMaxWindowValues, files::Pipes::refused);
    if (array.header.dtype.is_complex) files::refuse("it is complex: save real weights, or multiply in load= code");
    return {path, array.header.shape, std::make_shared<const std::vector<double>>(npy::doubles_of(array))};
  } catch (const files::Refusal& refusal) {
    reject("window={} is no use: {}", path, refusal.what());
  }
}

std::optional<Code> read_code(const Options& options, const Attachments& attachments, size_t place) {
  const std::string_view option = kCodeOptions.at(place);
  if (const std::optional<std::string>& text = attachments.code.at(place)) {
    refuse_both(options, option);
    return Code{"", clean_code(*text, option)};
  }
  if (!options.contains(option)) return std::nullopt;
  const std::string path = unquoted_name(options.at(option));
  return Code{path, read_code_file(path, option)};
}

std::string code_text(const std::optional<Code>& code, std::string_view option) {
  if (!code) return {};
  return fmt::format(" {}={}", option, quoted_name(code->path.empty() ? file_name_for(*code, option) : code->path));
}

Ends::OneSide read_one_side(const Options& options, const Attachments& attachments, Side side) {
  Ends::OneSide end{read_code(options, attachments, static_cast<size_t>(side))};
  if (!options.contains(type_option(side))) return end;
  std::string_view name = options.at(type_option(side));
  end.has_buffer = name != "none";
  if (!end.has_buffer) return end;
  const bool is_pair = name.starts_with(kComplexPrefix);
  name.remove_prefix(is_pair ? kComplexPrefix.size() : 0);
  end.type = {parse_name<Scalar>(name, fmt::format("{}= scalar", type_option(side)), kScalarNames), is_pair};
  return end;
}

void check_stored_type(const Problem& problem, Side side) {
  const Ends::OneSide& end = ends_of(problem).at(side);
  const std::string_view option = type_option(side);
  if (!end.has_buffer && !end.code)
    reject("{}=none needs {}= code, to take the buffer's place", option, code_option(side));
  const StoredType stored = stored_type(problem, side);
  if (problem.in_place &&
      (!end.has_buffer || stored.bytes() != StoredType{problem.type, is_complex(problem, side)}.bytes())) {
    reject("inplace needs elements that keep their size, and the {} changes it: drop inplace",
           side == Side::input ? "load" : "store");
  }
  if (!end.type) return;
  const bool gives_complex = steps_get_complex(problem, side);
  const bool takes_complex = side == Side::input ? is_complex(problem, side) : stored.is_complex;
  if (gives_complex && !takes_complex && !end.code) {
    reject("{}={} would drop the imaginary parts: {}, or give {}= code", option, type_text(stored),
           side == Side::input ? "leave out complex-" : "write complex- before it, add magnitude or power",
           code_option(side));
  }
  if (stored.scalar == problem.type) return;
  const bool is_float = stored.scalar == Scalar::f32 || stored.scalar == Scalar::f64;
  if (stored.scalar == Scalar::u256 || is_double_word(stored.scalar) ||
      (is_double_word(problem.compute) && !is_float) ||
      (problem.type == Scalar::u256 && (side == Side::input || !end.code))) {
    reject("{}={} does not convert to or from {}: give {}=none, and code that does its own accesses", option,
           type_text(stored), name_of(problem.compute), option);
  }
}

void check_window(const Problem& problem, const Weights& window) {
  const std::vector<int64_t> shape = callers_shape(problem, Side::input);
  if (window.shape != shape && window.shape != npy::Shape{shape.back()} &&
      window.shape != npy::Shape{npy::element_count(shape)}) {
    reject("window= has the shape {}: it needs the input's, {}, or that of its last axis",
           npy::shape_text(window.shape), npy::shape_text(shape));
  }
  const bool is_narrow = real_of(problem) == Scalar::f32 || real_of(problem) == Scalar::f32x2;
  double largest = 0;
  for (const double value : *window.values) {
    largest = std::max(largest, std::abs(value));
    if (!std::isfinite(value) || (is_narrow && std::abs(value) > std::numeric_limits<float>::max()))
      reject("window= holds {}: its values must be finite in {}", value, name_of(real_of(problem)));
    if (is_integer(problem.type) && (value != std::trunc(value) || std::abs(value) > 0x1p53))
      reject("window= holds {}: {} data takes whole numbers up to 2^53", value, name_of(problem.type));
  }
  if (is_narrow && largest != 0 && static_cast<float>(largest) == 0)
    reject("window='s largest magnitude is {}, which underflows {}: scale it", largest, name_of(real_of(problem)));
}

void check_store_steps(const Problem& problem) {
  const Ends& ends = ends_of(problem);
  const Ends::OneSide& output = ends.at(Side::output);
  const bool has_groups = ends.quantized || ends.group != 0;
  if (is_integer(problem.type) && (ends.detector != Detector::none || has_groups)) {
    reject("magnitude, power, quantize= and group= are for floats, not {}: use store= code", name_of(problem.type));
  }
  if (has_groups && is_double_word(problem.compute)) {
    reject("quantize= and group= do not apply to {} arithmetic: use f32 or f64", name_of(problem.compute));
  }
  if (ends.quantized && (output.code || output.type || !output.has_buffer)) {
    reject(
        "quantize= is the store, so it takes neither store= nor otype=: to quantise in code, use group= and at.absmax");
  }
  if (ends.group != 0 && !ends.quantized && !output.code) reject("group= needs quantize= or store=: add one");
}

std::string hashed_name(std::string_view option, std::string_view content, std::string_view extension) {
  return fmt::format("{}-{:.16}.{}", option, cache::to_hex(cache::hash_of(content)), extension);
}

}  // namespace

bool Fusion::operator==(const Fusion& other) const {
  return ends && other.ends ? *ends == *other.ends : ends == other.ends;
}

void read_fusion(const Options& options, const Attachments& attachments, Problem& problem) {
  Ends ends;
  for (const Side side : kSides) ends.at(side) = read_one_side(options, attachments, side);
  ends.between = read_code(options, attachments, ends.sides.size());
  if (ends.between && std::ranges::count(problem.op->options(), kBetweenOption, &Option::name) == 0)
    reject("between= code does not apply to {}: attach it to a roundtrip", name_of(problem.op));
  if (attachments.window) {
    refuse_both(options, "window");
    ends.window = {"", {std::ssize(*attachments.window)}, attachments.window};
  } else if (options.contains("window")) {
    ends.window = read_window_file(unquoted_name(options.at("window")));
  }
  if (options.contains("magnitude") && options.contains("power")) reject("give magnitude or power, not both");
  if (options.contains("magnitude")) ends.detector = Detector::magnitude;
  if (options.contains("power")) ends.detector = Detector::power;
  if (options.contains("quantize")) {
    const std::string_view name =
        kQuantizedNames.at(place_of_name(options.at("quantize"), "quantize= type", kQuantizedNames));
    ends.quantized = parse_name<Scalar>(name, "type", kScalarNames);
  }
  if (options.contains("group")) ends.group = parse_positive(options.at("group"), "group", "a length, like 128");
  // A type that would be stored anyway is no step.
  for (const Side side : kSides) {
    const bool is_pair = is_complex(problem, side) && (side == Side::input || ends.detector == Detector::none);
    if (!ends.quantized && ends.at(side).type == StoredType{problem.type, is_pair}) ends.at(side).type.reset();
  }
  problem = with_ends(std::move(problem), std::move(ends));
}

void validate_fusion(const Problem& problem) {
  if (!problem.fusion.ends) return;
  check_store_steps(problem);
  for (const Side side : kSides) check_stored_type(problem, side);
  if (const std::optional<Weights>& window = ends_of(problem).window) check_window(problem, *window);
}

std::string fusion_text(const Problem& problem) {
  const Ends& ends = ends_of(problem);
  std::string text;
  for (const Side side : kSides) {
    const auto& [code, type, is_buffered] = ends.at(side);
    if (type || !is_buffered) text += fmt::format(" {}={}", type_option(side), type ? type_text(*type) : "none");
    text += code_text(code, code_option(side));
  }
  text += code_text(ends.between, kBetweenOption);
  if (ends.window)
    text += " window=" + quoted_name(ends.window->path.empty() ? file_name_for(*ends.window) : ends.window->path);
  if (ends.detector != Detector::none) text += ends.detector == Detector::power ? " power" : " magnitude";
  if (ends.quantized) text += fmt::format(" quantize={}", name_of(*ends.quantized));
  return ends.group == 0 ? text : text + fmt::format(" group={}", ends.group);
}

const Ends& ends_of(const Problem& problem) {
  static const Ends kNone;
  return problem.fusion.ends ? *problem.fusion.ends : kNone;
}

Problem with_ends(Problem problem, Ends ends) {
  problem.fusion.ends = ends == Ends{} ? nullptr : std::make_shared<const Ends>(std::move(ends));
  return problem;
}

bool has_steps(const Problem& problem, Side side) {
  const Ends& ends = ends_of(problem);
  if (ends.at(side).code || ends.at(side).type) return true;
  return side == Side::input ? ends.window.has_value() : ends.detector != Detector::none || ends.quantized;
}

bool has_buffer(const Problem& problem, Side side) { return ends_of(problem).at(side).has_buffer; }

bool has_code(const Problem& problem) {
  const Ends& ends = ends_of(problem);
  return ends.at(Side::input).code || ends.at(Side::output).code || ends.between;
}

StoredType fused_type(const Problem& problem, Side side, StoredType plain) {
  const Ends& ends = ends_of(problem);
  if (ends.at(side).type) return *ends.at(side).type;
  if (side == Side::input) return plain;
  return {ends.quantized.value_or(plain.scalar), plain.is_complex && ends.detector == Detector::none};
}

std::string type_text(StoredType type) {
  return fmt::format("{}{}", type.is_complex ? kComplexPrefix : "", name_of(type.scalar));
}

Scalar real_of(const Problem& problem) {
  if (is_integer(problem.type)) return problem.type;
  return problem.compute == Scalar::f16 ? Scalar::f32 : problem.compute;
}

std::vector<int64_t> callers_shape(const Problem& problem, Side side) {
  if (const auto& numbering = ends_of(problem).numbering) return numbering->shapes.at(static_cast<size_t>(side));
  std::vector<int64_t> shape(problem.axes.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = stored_extent(problem, axis, side);
  return shape;
}

std::vector<int64_t> groups_shape(const Problem& problem) {
  std::vector<int64_t> shape = callers_shape(problem, Side::output);
  shape.back() = ceil_div(shape.back(), group_size(problem));
  return shape;
}

int64_t scales_bytes(const Problem& problem) {
  return ends_of(problem).quantized ? problem.batch[0].length * groups_per_batch_step(problem) * bytes_of(Scalar::f32)
                                    : 0;
}

EndSteps end_steps(const Problem& problem, Side side, const Graph& graph, std::vector<Dim> dims) {
  const Ends& ends = ends_of(problem);
  const std::optional<Code>& code = ends.at(side).code;
  EndSteps steps{.side = side,
                 .real = real_of(problem),
                 .has_buffer = has_buffer(problem, side),
                 .code = code ? std::shared_ptr<const std::string>(problem.fusion.ends, &code->text) : nullptr,
                 .code_takes_complex = steps_get_complex(problem, side),
                 .shape = callers_shape(problem, side)};
  if (side == Side::input) {
    steps.window_values = ends.window ? std::ssize(*ends.window->values) : 0;
  } else {
    steps.detector = ends.detector;
    steps.quantized = ends.quantized;
    steps.scale_group = group_size(problem);
    steps.scale_groups_per_batch_step = steps.scale_group > 0 ? groups_per_batch_step(problem) : 0;
  }

  // A batch axis that was split off goes back among the caller's axes, and the others number the rows.
  const auto& [shapes, rearrangement, has_new_batch_axis] = *ends.numbering;
  const auto row_axes = std::ssize(problem.batch) - (has_new_batch_axis ? 1 : 0);
  int64_t weight = 1;
  for (auto axis = row_axes; axis-- > 0; weight *= problem.batch[axis].length)
    steps.row.push_back({dims[axis], weight});
  dims.erase(dims.begin(), dims.begin() + row_axes);
  if (has_new_batch_axis)
    std::rotate(dims.begin(), dims.begin() + 1, dims.end() - (rearrangement.new_batch_axis_is_slower ? 1 : 0));
  if (rearrangement.axes_are_reversed) std::reverse(dims.begin(), dims.end());
  steps.positions.resize(steps.shape.size());
  for (size_t axis = steps.shape.size(); axis-- > 0;) {
    for (weight = 1; weight < steps.shape[axis]; dims.pop_back()) {
      steps.positions[axis].push_back({dims.back(), weight});
      weight *= graph.extent(dims.back());
    }
  }
  return steps;
}

std::string file_name_for(const Code& code, std::string_view option) { return hashed_name(option, code.text, "cu"); }

std::string file_name_for(const Weights& window) {
  const std::vector<double>& values = *window.values;
  return hashed_name("window", {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)}, "npy");
}

}  // namespace wingbeat::engine
