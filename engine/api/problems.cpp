#include <algorithm>
#include <functional>
#include <span>

#include "engine/api/handles.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/npy/convert.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/precision.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

List limbs_of(const std::vector<Natural>& values) {
  List limbs;
  for (const Natural& value : values) limbs.insert(limbs.end(), value.limbs.begin(), value.limbs.end());
  return limbs;
}

std::vector<Natural> roots_of(const Problem& problem) {
  std::vector<Natural> roots;
  if (!goes_by(problem, ntt_operator())) return roots;
  for (size_t modulus = 0; modulus < ntt_of(problem).moduli.size(); ++modulus) {
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) roots.push_back(defining_root(problem, modulus, axis));
  }
  return roots;
}

Attributes problem_attributes(const Problem& problem) {
  return {{WINGBEAT_PROBLEM_TEXT, to_text(problem)},
          {WINGBEAT_PROBLEM_OPERATOR, std::string(name_of(problem.op))},
          {WINGBEAT_PROBLEM_TYPE, std::string(name_of(problem.type))},
          {WINGBEAT_PROBLEM_COMPUTE_TYPE, compute_name(problem)},
          {WINGBEAT_PROBLEM_SHAPE, lengths_of(problem.axes)},
          {WINGBEAT_PROBLEM_BATCH, lengths_of(problem.batch)},
          {WINGBEAT_PROBLEM_TRANSFORM_COUNT, transform_count(problem)},
          {WINGBEAT_PROBLEM_INVERSE, int64_t{problem.inverse}},
          {WINGBEAT_PROBLEM_IN_PLACE, int64_t{problem.in_place}},
          {WINGBEAT_PROBLEM_INPUT_FIELDS, int64_t{field_count(problem, Side::input)}},
          {WINGBEAT_PROBLEM_OUTPUT_FIELDS, int64_t{field_count(problem, Side::output)}},
          {WINGBEAT_PROBLEM_VIA, std::string(problem.op->inner_name())},
          {WINGBEAT_PROBLEM_MODE, std::string(convolution_of(problem) != nullptr ? mode_name(problem) : "")},
          {WINGBEAT_PROBLEM_CORRELATE, int64_t{problem.own.get<Convolution>().correlates}},
          {WINGBEAT_PROBLEM_FILTER_COUNT, convolves(problem) ? convolution_of(problem)->filters : 0},
          {WINGBEAT_PROBLEM_ACCURACY,
           std::string(is_double_word(problem.compute) ? name_of(problem.precision.accuracy) : "")},
          {WINGBEAT_PROBLEM_INSTRUMENTED, int64_t{problem.precision.is_instrumented}},
          {WINGBEAT_PROBLEM_MODULI, limbs_of(ntt_of(problem).moduli)},
          {WINGBEAT_PROBLEM_ROOTS, limbs_of(roots_of(problem))}};
}

Attributes operand_attributes(const Problem& problem, Side side) {
  const StoredType stored = stored_type(problem, side);
  const ByteSpan span = byte_span(problem, side);
  return {{WINGBEAT_OPERAND_SHAPE, callers_shape(problem, side)},
          {WINGBEAT_OPERAND_TYPE, std::string(has_buffer(problem, side) ? name_of(stored.scalar) : "none")},
          {WINGBEAT_OPERAND_STRIDES, strides_of(problem.axes, side)},
          {WINGBEAT_OPERAND_DISTANCES, strides_of(problem.batch, side)},
          {WINGBEAT_OPERAND_COMPLEX, int64_t{stored.is_complex}},
          {WINGBEAT_OPERAND_ELEMENT_BYTES, int64_t{element_bytes(problem, side)}},
          {WINGBEAT_OPERAND_FIRST_BYTE, span.first},
          {WINGBEAT_OPERAND_BYTES, span.size}};
}

Attributes scales_attributes(const Problem& problem) {
  const List shape = groups_shape(problem);
  List distances = wingbeat::npy::packed_strides(lengths_of(problem.batch));
  for (int64_t& distance : distances) distance *= wingbeat::npy::element_count(shape);
  return {{WINGBEAT_OPERAND_SHAPE, shape},
          {WINGBEAT_OPERAND_TYPE, std::string(name_of(Scalar::f32))},
          {WINGBEAT_OPERAND_STRIDES, wingbeat::npy::packed_strides(shape)},
          {WINGBEAT_OPERAND_DISTANCES, distances},
          {WINGBEAT_OPERAND_COMPLEX, int64_t{0}},
          {WINGBEAT_OPERAND_ELEMENT_BYTES, int64_t{bytes_of(Scalar::f32)}},
          {WINGBEAT_OPERAND_FIRST_BYTE, int64_t{0}},
          {WINGBEAT_OPERAND_BYTES, scales_bytes(problem)}};
}

std::map<wingbeat_operand, Attributes> operands_with_layouts(const Problem& problem) {
  std::map<wingbeat_operand, Attributes> operands{{WINGBEAT_INPUT, operand_attributes(problem, Side::input)},
                                                  {WINGBEAT_OUTPUT, operand_attributes(problem, Side::output)}};
  if (ends_of(problem).quantized) operands[WINGBEAT_SCALES] = scales_attributes(problem);
  if (convolves(problem)) {
    const Problem preparing = filter_problem(problem);
    operands[WINGBEAT_FILTER] = operand_attributes(preparing, Side::input);
    operands[WINGBEAT_FILTER][WINGBEAT_OPERAND_DISTANCES] = List{preparing.batch.back().input_stride};
    operands[WINGBEAT_PREPARED_FILTER] = {
        {WINGBEAT_OPERAND_ELEMENT_BYTES, int64_t{element_bytes(preparing, Side::output)}},
        {WINGBEAT_OPERAND_FIRST_BYTE, int64_t{0}},
        {WINGBEAT_OPERAND_BYTES, byte_span(preparing, Side::output).size}};
  }
  return operands;
}

void attach(const wingbeat_attachment& given, Attachments& attachments) {
  const auto* const bytes = static_cast<const char*>(required(given.data, "an attachment's data"));
  constexpr std::array<wingbeat_attachment_kind, kCodeOptions.size()> kCodeKinds{
      WINGBEAT_LOAD_CODE, WINGBEAT_STORE_CODE, WINGBEAT_BETWEEN_CODE};
  if (const auto* const kind = std::ranges::find(kCodeKinds, given.kind); kind != kCodeKinds.end()) {
    std::optional<std::string>& code = attachments.code.at(kind - kCodeKinds.begin());
    if (code) reject("attachment {} is given twice: give it once", given.kind);
    if (given.bytes > kMaxCodeBytes)
      reject("the attached code is over {} MiB, which is the limit", kMaxCodeBytes >> 20);
    code.emplace(bytes, given.bytes);
    return;
  }
  if (given.kind != WINGBEAT_WINDOW) reject("there is no attachment {}: give one that wingbeat.h lists", given.kind);
  if (attachments.window) reject("the window is given twice: give it once");
  if (given.bytes % sizeof(double) != 0) reject("the window has {} bytes: give it as doubles", given.bytes);
  if (given.bytes / sizeof(double) > kMaxWindowValues)
    reject("the window has {} values, and the limit is {}", given.bytes / sizeof(double), kMaxWindowValues);
  auto values = std::make_shared<std::vector<double>>(given.bytes / sizeof(double));
  std::copy_n(bytes, given.bytes, reinterpret_cast<char*>(values->data()));
  attachments.window = std::move(values);
}

// What was attached to the problem, less what `options` names a file for.
Attachments kept_attachments(const Problem& problem, std::string_view options) {
  const std::vector<std::string> words = words_of(options);
  const auto stays = [&](std::string_view name) {
    return std::none_of(words.begin(), words.end(), [&](const std::string& word) { return option_name(word) == name; });
  };
  const Ends& ends = ends_of(problem);
  Attachments kept;
  for (size_t place = 0; place < kCodeOptions.size(); ++place) {
    const std::optional<Code>& code = ends.code(place);
    if (code && code->path.empty() && stays(kCodeOptions.at(place))) kept.code.at(place) = code->text;
  }
  if (ends.window && ends.window->path.empty() && stays("window")) kept.window = ends.window->values;
  return kept;
}

std::unique_ptr<wingbeat_problem> make_problem(std::string_view text, const Attachments& attachments) {
  const Problem problem = parse_problem(text, attachments);
  return std::make_unique<wingbeat_problem>(
      wingbeat_problem{std::string(text), problem, problem_attributes(problem), operands_with_layouts(problem)});
}

const Attributes& attributes_of(const wingbeat_problem* problem) { return required(problem, "problem")->attributes; }

const Attributes& attributes_of(const wingbeat_problem* problem, wingbeat_operand operand) {
  const auto found = required(problem, "problem")->operands.find(operand);
  if (found != problem->operands.end()) return found->second;
  reject("operand {} has no layout in this problem: ask about WINGBEAT_INPUT or WINGBEAT_OUTPUT", operand);
}

Attributes operator_attributes(const OperatorFacts& facts) {
  std::string types;
  for (const Scalar type : facts.types) types.append(types.empty() ? "" : " ").append(name_of(type));
  return {{WINGBEAT_OPERATOR_TYPES, types},
          {WINGBEAT_OPERATOR_SIGNAL_COMPLEX, int64_t{facts.signal_is_complex}},
          {WINGBEAT_OPERATOR_SPECTRUM_COMPLEX, int64_t{facts.spectrum_is_complex}},
          {WINGBEAT_OPERATOR_PERIOD_FACTOR, int64_t{facts.period_factor}},
          {WINGBEAT_OPERATOR_PERIOD_OFFSET, int64_t{facts.period_offset}},
          {WINGBEAT_OPERATOR_ADJOINT, std::string(facts.adjoint)},
          {WINGBEAT_OPERATOR_SIGNAL_SINGLE_ENDS, int64_t{facts.signal_single_ends}},
          {WINGBEAT_OPERATOR_SPECTRUM_SINGLE_ENDS, int64_t{facts.spectrum_single_ends}}};
}

// The operator's name, with a null character after it, and its attributes.
const std::pair<const std::string, Attributes>& description_of(const Operator& op) {
  // Never destroyed, since a caller's own destructors may still ask.
  static const auto* const descriptions = [] {
    std::map<std::string, Attributes, std::less<>> all;
    for (const Operator* each : all_operators()) all.emplace(each->facts.name, operator_attributes(each->facts));
    return new decltype(all)(std::move(all));
  }();
  return *descriptions->find(op.facts.name);
}

const Attributes& attributes_of_operator(const char* name) {
  return description_of(operator_named(required(name, "name"))).second;
}

}  // namespace

wingbeat_status wingbeat_problem_create(const char* text, wingbeat_problem** problem) {
  return wingbeat_problem_create_with(text, nullptr, 0, problem);
}

wingbeat_status wingbeat_problem_create_with(const char* text, const wingbeat_attachment* attachments, size_t count,
                                             wingbeat_problem** problem) {
  return create(problem, "problem", [&] {
    Attachments all;
    for (const wingbeat_attachment& given :
         std::span(count > 0 ? required(attachments, "attachments") : attachments, count))
      attach(given, all);
    return make_problem(required(text, "text"), all);
  });
}

wingbeat_status wingbeat_problem_derive(const wingbeat_problem* base, const char* options, wingbeat_problem** problem) {
  return create(problem, "problem", [&] {
    const std::string text = with_options(required(base, "base")->written, required(options, "options"));
    return make_problem(text, kept_attachments(base->value, options));
  });
}

void wingbeat_problem_destroy(wingbeat_problem* problem) { delete problem; }

wingbeat_status wingbeat_problem_has_option(const wingbeat_problem* problem, const char* name, int* given) {
  return guarded([&] {
    *required(given, "given") = names_option(required(problem, "problem")->written, required(name, "name")) ? 1 : 0;
  });
}

wingbeat_status wingbeat_problem_get_text(const wingbeat_problem* problem, wingbeat_problem_attribute attribute,
                                          const char** text) {
  return guarded([&] { read(attributes_of(problem), attribute, text); });
}

wingbeat_status wingbeat_problem_get_integer(const wingbeat_problem* problem, wingbeat_problem_attribute attribute,
                                             int64_t* value) {
  return guarded([&] { read(attributes_of(problem), attribute, value); });
}

wingbeat_status wingbeat_problem_get_list(const wingbeat_problem* problem, wingbeat_problem_attribute attribute,
                                          const int64_t** values, size_t* count) {
  return guarded([&] { read(attributes_of(problem), attribute, values, count); });
}

wingbeat_status wingbeat_operand_get_text(const wingbeat_problem* problem, wingbeat_operand operand,
                                          wingbeat_operand_attribute attribute, const char** text) {
  return guarded([&] { read(attributes_of(problem, operand), attribute, text); });
}

wingbeat_status wingbeat_operand_get_integer(const wingbeat_problem* problem, wingbeat_operand operand,
                                             wingbeat_operand_attribute attribute, int64_t* value) {
  return guarded([&] { read(attributes_of(problem, operand), attribute, value); });
}

wingbeat_status wingbeat_operand_get_list(const wingbeat_problem* problem, wingbeat_operand operand,
                                          wingbeat_operand_attribute attribute, const int64_t** values, size_t* count) {
  return guarded([&] { read(attributes_of(problem, operand), attribute, values, count); });
}

wingbeat_status wingbeat_operator_get_count(size_t* count) {
  return guarded([&] { *required(count, "count") = all_operators().size(); });
}

wingbeat_status wingbeat_operator_get_name(size_t index, const char** name) {
  return guarded([&] {
    const auto operators = all_operators();
    if (index >= operators.size()) reject("there is no operator {}: give an index under {}", index, operators.size());
    *required(name, "name") = description_of(*operators[index]).first.c_str();
  });
}

wingbeat_status wingbeat_operator_get_text(const char* name, wingbeat_operator_attribute attribute, const char** text) {
  return guarded([&] { read(attributes_of_operator(name), attribute, text); });
}

wingbeat_status wingbeat_operator_get_integer(const char* name, wingbeat_operator_attribute attribute, int64_t* value) {
  return guarded([&] { read(attributes_of_operator(name), attribute, value); });
}
