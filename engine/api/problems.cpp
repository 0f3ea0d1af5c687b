#include "engine/api/handles.hpp"
#include "engine/problem/convolution.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/ntt.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/words.hpp"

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
  for (size_t modulus = 0; modulus < problem.ntt.moduli.size(); ++modulus) {
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) roots.push_back(defining_root(problem, modulus, axis));
  }
  return roots;
}

Attributes problem_attributes(const Problem& problem) {
  return {{WINGBEAT_PROBLEM_TEXT, to_text(problem)},
          {WINGBEAT_PROBLEM_OPERATOR, std::string(problem.convolution ? "convolve" : name_of(problem.op))},
          {WINGBEAT_PROBLEM_TYPE, std::string(name_of(problem.type))},
          {WINGBEAT_PROBLEM_COMPUTE_TYPE, compute_name(problem)},
          {WINGBEAT_PROBLEM_SHAPE, lengths_of(problem.axes)},
          {WINGBEAT_PROBLEM_BATCH, lengths_of(problem.batch)},
          {WINGBEAT_PROBLEM_TRANSFORM_COUNT, transform_count(problem)},
          {WINGBEAT_PROBLEM_INVERSE, int64_t{problem.inverse}},
          {WINGBEAT_PROBLEM_IN_PLACE, int64_t{problem.in_place}},
          {WINGBEAT_PROBLEM_VIA, std::string(problem.convolution ? name_of(problem.op) : "")},
          {WINGBEAT_PROBLEM_MODE, std::string(problem.convolution ? mode_name(problem) : "")},
          {WINGBEAT_PROBLEM_CORRELATE, int64_t{problem.convolution && problem.convolution->correlates}},
          {WINGBEAT_PROBLEM_FILTER_COUNT, convolves(problem) ? problem.convolution->filters : 0},
          {WINGBEAT_PROBLEM_ACCURACY,
           std::string(is_double_word(problem.compute) ? name_of(problem.precision.accuracy) : "")},
          {WINGBEAT_PROBLEM_INSTRUMENTED, int64_t{problem.precision.is_instrumented}},
          {WINGBEAT_PROBLEM_MODULI, limbs_of(problem.ntt.moduli)},
          {WINGBEAT_PROBLEM_ROOTS, limbs_of(roots_of(problem))}};
}

Attributes operand_attributes(const Problem& problem, Side side) {
  List shape(problem.axes.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = stored_extent(problem, axis, side);
  const ByteSpan span = byte_span(problem, side);
  return {{WINGBEAT_OPERAND_SHAPE, shape},
          {WINGBEAT_OPERAND_STRIDES, strides_of(problem.axes, side)},
          {WINGBEAT_OPERAND_DISTANCES, strides_of(problem.batch, side)},
          {WINGBEAT_OPERAND_COMPLEX, int64_t{is_complex(problem, side)}},
          {WINGBEAT_OPERAND_ELEMENT_BYTES, int64_t{element_bytes(problem, side)}},
          {WINGBEAT_OPERAND_FIRST_BYTE, span.first},
          {WINGBEAT_OPERAND_BYTES, span.size}};
}

std::map<wingbeat_operand, Attributes> operands_with_layouts(const Problem& problem) {
  std::map<wingbeat_operand, Attributes> operands{{WINGBEAT_INPUT, operand_attributes(problem, Side::input)},
                                                  {WINGBEAT_OUTPUT, operand_attributes(problem, Side::output)}};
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

std::unique_ptr<wingbeat_problem> make_problem(std::string_view text) {
  const Problem problem = parse_problem(text);
  return std::make_unique<wingbeat_problem>(
      wingbeat_problem{std::string(text), problem, problem_attributes(problem), operands_with_layouts(problem)});
}

const Attributes& attributes_of(const wingbeat_problem* problem) { return required(problem, "problem")->attributes; }

const Attributes& attributes_of(const wingbeat_problem* problem, wingbeat_operand operand) {
  const auto found = required(problem, "problem")->operands.find(operand);
  if (found != problem->operands.end()) return found->second;
  reject("operand {} has no layout in this problem: ask about WINGBEAT_INPUT or WINGBEAT_OUTPUT", operand);
}

}  // namespace

wingbeat_status wingbeat_problem_create(const char* text, wingbeat_problem** problem) {
  return create(problem, "problem", [&] { return make_problem(required(text, "text")); });
}

wingbeat_status wingbeat_problem_derive(const wingbeat_problem* base, const char* options, wingbeat_problem** problem) {
  return create(problem, "problem", [&] {
    return make_problem(with_options(required(base, "base")->written, required(options, "options")));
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

wingbeat_status wingbeat_operand_get_integer(const wingbeat_problem* problem, wingbeat_operand operand,
                                             wingbeat_operand_attribute attribute, int64_t* value) {
  return guarded([&] { read(attributes_of(problem, operand), attribute, value); });
}

wingbeat_status wingbeat_operand_get_list(const wingbeat_problem* problem, wingbeat_operand operand,
                                          wingbeat_operand_attribute attribute, const int64_t** values, size_t* count) {
  return guarded([&] { read(attributes_of(problem, operand), attribute, values, count); });
}
