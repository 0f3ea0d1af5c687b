// Problems and their operands. Include it through wingbeat.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "wingbeat/library.hpp"
#include "wingbeat/problem_builder.hpp"

namespace wingbeat {

// Where an operand lies, relative to its pointer. Strides and distances count elements.
struct Layout {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  std::vector<int64_t> distances;
  bool is_complex = false;
  size_t element_bytes = 0;
  int64_t first_byte = 0;  // Below zero only with negative strides.
  size_t bytes = 0;
  std::string type_name{};  // Of the stored scalar.
};

// Content in place of the files of load=, store=, window= and between=. What is empty is left out.
struct Attachments {
  std::string load{};
  std::string store{};
  std::vector<double> window{};
  std::string between{};
};

// Copies share one immutable handle.
class Problem {
 public:
  explicit Problem(const std::string& text, const Attachments& attachments = {})
      : Problem(created(text, attachments)) {}
  explicit Problem(const ProblemBuilder& builder, const Attachments& attachments = {})
      : Problem(builder.text(), attachments) {}

  // This problem plus `options`, such as "batch=8 inverse", which replace any of the same name.
  Problem with(const std::string& options) const {
    return Problem(detail::result_of<wingbeat_problem*>(wingbeat_problem_derive, handle(), detail::c_text(options)));
  }
  bool has_option(const std::string& name) const {
    return detail::result_of<int>(wingbeat_problem_has_option, handle(), detail::c_text(name)) != 0;
  }

  std::string text() const { return text_of(WINGBEAT_PROBLEM_TEXT); }
  std::string operator_name() const { return text_of(WINGBEAT_PROBLEM_OPERATOR); }
  std::string type_name() const { return text_of(WINGBEAT_PROBLEM_TYPE); }
  std::string compute_type_name() const { return text_of(WINGBEAT_PROBLEM_COMPUTE_TYPE); }
  std::vector<int64_t> shape() const { return list_of(WINGBEAT_PROBLEM_SHAPE); }
  std::vector<int64_t> batch() const { return list_of(WINGBEAT_PROBLEM_BATCH); }
  int64_t transform_count() const { return integer_of(WINGBEAT_PROBLEM_TRANSFORM_COUNT); }
  bool is_inverse() const { return integer_of(WINGBEAT_PROBLEM_INVERSE) != 0; }
  bool is_in_place() const { return integer_of(WINGBEAT_PROBLEM_IN_PLACE) != 0; }
  std::string accuracy_name() const { return text_of(WINGBEAT_PROBLEM_ACCURACY); }
  bool is_instrumented() const { return integer_of(WINGBEAT_PROBLEM_INSTRUMENTED) != 0; }
  std::vector<Limbs> moduli() const { return detail::as_limbs(list_of(WINGBEAT_PROBLEM_MODULI)); }
  std::vector<Limbs> roots() const { return detail::as_limbs(list_of(WINGBEAT_PROBLEM_ROOTS)); }
  int64_t input_fields() const { return integer_of(WINGBEAT_PROBLEM_INPUT_FIELDS); }
  int64_t output_fields() const { return integer_of(WINGBEAT_PROBLEM_OUTPUT_FIELDS); }
  // These are empty or zero except for convolve, and filter() throws. A roundtrip has the first too.
  std::string via_name() const { return text_of(WINGBEAT_PROBLEM_VIA); }
  std::string mode_name() const { return text_of(WINGBEAT_PROBLEM_MODE); }
  bool is_correlation() const { return integer_of(WINGBEAT_PROBLEM_CORRELATE) != 0; }
  int64_t filter_count() const { return integer_of(WINGBEAT_PROBLEM_FILTER_COUNT); }
  Layout filter() const { return layout_of(WINGBEAT_FILTER); }

  Layout input() const { return layout_of(WINGBEAT_INPUT); }
  Layout output() const { return layout_of(WINGBEAT_OUTPUT); }
  Layout scales() const { return layout_of(WINGBEAT_SCALES); }  // It throws without quantize=.

  const wingbeat_problem* handle() const noexcept { return handle_.get(); }

 private:
  explicit Problem(wingbeat_problem* owned) : handle_(owned, wingbeat_problem_destroy) {}

  static wingbeat_problem* created(const std::string& text, const Attachments& given) {
    std::vector<wingbeat_attachment> all;
    if (!given.load.empty()) all.push_back({WINGBEAT_LOAD_CODE, given.load.data(), given.load.size()});
    if (!given.store.empty()) all.push_back({WINGBEAT_STORE_CODE, given.store.data(), given.store.size()});
    if (!given.between.empty()) all.push_back({WINGBEAT_BETWEEN_CODE, given.between.data(), given.between.size()});
    if (!given.window.empty())
      all.push_back({WINGBEAT_WINDOW, given.window.data(), given.window.size() * sizeof(double)});
    return detail::result_of<wingbeat_problem*>(wingbeat_problem_create_with, detail::c_text(text), all.data(),
                                                all.size());
  }

  std::string text_of(wingbeat_problem_attribute attribute) const {
    return detail::result_of<const char*>(wingbeat_problem_get_text, handle(), attribute);
  }
  int64_t integer_of(wingbeat_problem_attribute attribute) const {
    return detail::result_of<int64_t>(wingbeat_problem_get_integer, handle(), attribute);
  }
  std::vector<int64_t> list_of(wingbeat_problem_attribute attribute) const {
    return detail::list_of<int64_t>(wingbeat_problem_get_list, handle(), attribute);
  }
  Layout layout_of(wingbeat_operand operand) const {
    const auto list = [&](wingbeat_operand_attribute attribute) {
      return detail::list_of<int64_t>(wingbeat_operand_get_list, handle(), operand, attribute);
    };
    const auto integer = [&](wingbeat_operand_attribute attribute) {
      return detail::result_of<int64_t>(wingbeat_operand_get_integer, handle(), operand, attribute);
    };
    return {list(WINGBEAT_OPERAND_SHAPE),
            list(WINGBEAT_OPERAND_STRIDES),
            list(WINGBEAT_OPERAND_DISTANCES),
            integer(WINGBEAT_OPERAND_COMPLEX) != 0,
            static_cast<size_t>(integer(WINGBEAT_OPERAND_ELEMENT_BYTES)),
            integer(WINGBEAT_OPERAND_FIRST_BYTE),
            static_cast<size_t>(integer(WINGBEAT_OPERAND_BYTES)),
            detail::result_of<const char*>(wingbeat_operand_get_text, handle(), operand, WINGBEAT_OPERAND_TYPE)};
  }

  std::shared_ptr<wingbeat_problem> handle_;
};

}  // namespace wingbeat
