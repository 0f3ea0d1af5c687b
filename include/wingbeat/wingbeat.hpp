// Wingbeat for C++17: a header-only layer over wingbeat.h, which documents the contract. Failures throw
// wingbeat::Error.
//
//   const wingbeat::Plan plan(wingbeat::Problem("fft 1080x1920 f32 batch=32"));
//   plan.execute(input, output, workspace, plan.workspace_bytes(), stream);
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "wingbeat/problem_builder.hpp"
#include "wingbeat/wingbeat.h"

namespace wingbeat {

class Error : public std::runtime_error {
 public:
  Error(wingbeat_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  wingbeat_status status() const noexcept { return status_; }

 private:
  wingbeat_status status_;
};

namespace detail {

inline void check(wingbeat_status status) {
  if (status != WINGBEAT_SUCCESS) throw Error(status, wingbeat_last_error());
}

// Calls a C function whose last argument receives its result.
template <class Result, class Function, class... Arguments>
Result result_of(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

// The same, for a result that is a pointer and a count.
template <class Element, class CElement = Element, class Function, class... Arguments>
std::vector<Element> list_of(Function function, Arguments... arguments) {
  const CElement* first = nullptr;
  size_t count = 0;
  check(function(arguments..., &first, &count));
  return std::vector<Element>(first, first + count);
}

// C would stop at a null character, and act on less than was asked.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') != std::string::npos) throw Error(WINGBEAT_BAD_REQUEST, "text cannot hold a null character");
  return text.c_str();
}

}  // namespace detail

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

// Content in place of the files of load=, store= and window=. What is empty is left out.
struct Attachments {
  std::string load{};
  std::string store{};
  std::vector<double> window{};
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
  // These are empty or zero except for convolve, and filter() throws.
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

// Setters chain: Options().device("cuda:1").mapping(saved).
class Options {
 public:
  Options() : handle_(detail::result_of<wingbeat_options*>(wingbeat_options_create), wingbeat_options_destroy) {}

  Options& device(const std::string& name) { return set(wingbeat_options_set_device, name); }
  Options& mapping(const std::string& text) { return set(wingbeat_options_set_mapping, text); }
  Options& architecture(const std::string& name) { return set(wingbeat_options_set_architecture, name); }
  Options& policy(const std::string& name) { return set(wingbeat_options_set_policy, name); }
  Options& time_budget(double seconds) { return set_values(wingbeat_options_set_time_budget, seconds); }
  Options& jobs(int count) { return set_values(wingbeat_options_set_jobs, count); }
  Options& shared(bool value = true) { return set_values(wingbeat_options_set_shared, value ? 1 : 0); }

  // Calls come one at a time, from any thread.
  using Progress = std::function<void(const std::string& stage, int64_t done, int64_t total)>;
  Options& progress(Progress callback) {
    const wingbeat_progress_callback forward = [](void* context, const char* stage, int64_t done, int64_t total) {
      (*static_cast<Progress*>(context))(stage, done, total);
    };
    progress_ = std::make_unique<Progress>(std::move(callback));
    return set_values(wingbeat_options_set_progress_callback, *progress_ ? forward : nullptr, progress_.get());
  }

  const wingbeat_options* handle() const noexcept { return handle_.get(); }

 private:
  Options& set(wingbeat_status (*setter)(wingbeat_options*, const char*), const std::string& text) {
    return set_values(setter, detail::c_text(text));
  }
  template <class Setter, class... Values>
  Options& set_values(Setter setter, Values... values) {
    detail::check(setter(handle_.get(), values...));
    return *this;
  }

  std::unique_ptr<wingbeat_options, void (*)(wingbeat_options*)> handle_;
  std::unique_ptr<Progress> progress_;
};

using Binding = wingbeat_binding;

// What load and store code has as at.pointer<T>(number).
template <class T>
Binding array_argument(int number, const T* first, size_t count) {
  return {WINGBEAT_ARGUMENT + number, first, count * sizeof(T)};
}

// The same for at.scalar<T>(number). The value must last until the plan is executed.
template <class T>
Binding scalar_argument(int number, const T& value) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "a scalar has 8 bytes at most");
  return {WINGBEAT_SCALAR + number, &value, sizeof value};
}
using Statistics = wingbeat_statistics;

// Copies share one immutable handle.
class Plan {
 public:
  explicit Plan(const Problem& problem, const Options& options = {}) : Plan(wingbeat_plan_create, problem, options) {}

  // Answers every query, compiles nothing, and cannot be executed.
  static Plan preview(const Problem& problem, const Options& options = {}) {
    return {wingbeat_plan_preview, problem, options};
  }

  // One process compiles, and others make the same plan from these bytes.
  std::string exported() const {
    const std::vector<char> bytes = detail::list_of<char>(wingbeat_plan_export, handle());
    return {bytes.begin(), bytes.end()};
  }
  static Plan imported(const Problem& problem, const std::string& bytes, const Options& options = {}) {
    const auto make = [&](const wingbeat_problem* what, const wingbeat_options* how, wingbeat_plan** plan) {
      return wingbeat_plan_import(what, how, bytes.data(), bytes.size(), plan);
    };
    return {make, problem, options};
  }

  // These three only enqueue, and take device pointers.
  void prepare_filter(const void* filter, void* prepared, void* workspace, size_t workspace_size,
                      wingbeat_stream stream = nullptr) const {
    detail::check(wingbeat_prepare_filter(handle(), filter, prepared, workspace, workspace_size, stream));
  }
  void execute(const void* input, void* output, void* workspace, size_t workspace_size,
               wingbeat_stream stream = nullptr) const {
    detail::check(wingbeat_execute(handle(), input, output, workspace, workspace_size, stream));
  }
  void execute(std::initializer_list<Binding> bindings, wingbeat_stream stream = nullptr) const {
    detail::check(wingbeat_execute_bound(handle(), bindings.begin(), bindings.size(), stream));
  }

  // These block, and take host memory. A vector starts at its operand's lowest byte, and in place both are one.
  void execute_host(const std::vector<Binding>& bindings) const {
    detail::check(wingbeat_execute_host(handle(), bindings.data(), bindings.size()));
  }
  template <class In, class Out>
  void execute_host(const std::vector<In>& input, std::vector<Out>& output) const {
    execute_host({bound(WINGBEAT_INPUT, problem_.input(), input), bound(WINGBEAT_OUTPUT, problem_.output(), output)});
  }
  template <class In, class Out>
  void execute_host(const std::vector<In>& input, std::vector<Out>& output, Statistics& statistics) const {
    execute_host({bound(WINGBEAT_INPUT, problem_.input(), input),
                  bound(WINGBEAT_OUTPUT, problem_.output(), output),
                  {WINGBEAT_STATISTICS, &statistics, sizeof statistics}});
  }
  template <class In, class Tap, class Out>
  void execute_host(const std::vector<In>& input, const std::vector<Tap>& filter, std::vector<Out>& output) const {
    execute_host({bound(WINGBEAT_INPUT, problem_.input(), input),
                  {WINGBEAT_FILTER, filter.data(), filter.size() * sizeof(Tap)},
                  bound(WINGBEAT_OUTPUT, problem_.output(), output)});
  }

  const Problem& problem() const noexcept { return problem_; }
  std::string device() const { return text_of(WINGBEAT_PLAN_DEVICE); }
  std::string architecture() const { return text_of(WINGBEAT_PLAN_ARCHITECTURE); }
  size_t input_bytes() const { return size_of(WINGBEAT_PLAN_INPUT_BYTES); }
  size_t output_bytes() const { return size_of(WINGBEAT_PLAN_OUTPUT_BYTES); }
  size_t workspace_bytes() const { return size_of(WINGBEAT_PLAN_WORKSPACE_BYTES); }
  size_t filter_bytes() const { return size_of(WINGBEAT_PLAN_FILTER_BYTES); }
  size_t prepared_filter_bytes() const { return size_of(WINGBEAT_PLAN_PREPARED_FILTER_BYTES); }
  size_t filter_workspace_bytes() const { return size_of(WINGBEAT_PLAN_FILTER_WORKSPACE_BYTES); }
  std::string mapping() const { return text_of(WINGBEAT_PLAN_MAPPING); }
  std::string origin() const { return text_of(WINGBEAT_PLAN_ORIGIN); }
  std::string reason() const { return text_of(WINGBEAT_PLAN_REASON); }
  std::string description() const { return text_of(WINGBEAT_PLAN_DESCRIPTION); }
  std::string source() const { return text_of(WINGBEAT_PLAN_SOURCE); }
  double predicted_seconds() const { return real_of(WINGBEAT_PLAN_PREDICTED_SECONDS); }
  double table_seconds() const { return real_of(WINGBEAT_PLAN_TABLE_SECONDS); }
  std::vector<std::string> candidates() const {
    return detail::list_of<std::string, const char*>(wingbeat_plan_get_candidates, handle());
  }

  const wingbeat_plan* handle() const noexcept { return handle_.get(); }

 private:
  template <class Make>
  Plan(Make make, const Problem& problem, const Options& options)
      : problem_(problem),
        handle_(detail::result_of<wingbeat_plan*>(make, problem.handle(), options.handle()), wingbeat_plan_destroy) {}

  template <class Element>
  Binding bound(wingbeat_operand operand, const Layout& layout, const std::vector<Element>& array) const {
    // One in-place array holds both sides, which may reach down to different bytes.
    int64_t lowest = layout.first_byte;
    if (problem_.is_in_place()) {
      const int64_t other = (operand == WINGBEAT_INPUT ? problem_.output() : problem_.input()).first_byte;
      lowest = other < lowest ? other : lowest;
    }
    const size_t bytes = array.size() * sizeof(Element);
    const char* const first = static_cast<const char*>(static_cast<const void*>(array.data()));
    if (bytes < static_cast<size_t>(-lowest)) return {operand, first, 0};
    return {operand, first - lowest, bytes - static_cast<size_t>(layout.first_byte - lowest)};
  }

  std::string text_of(wingbeat_plan_attribute attribute) const {
    return detail::result_of<const char*>(wingbeat_plan_get_text, handle(), attribute);
  }
  double real_of(wingbeat_plan_attribute attribute) const {
    return detail::result_of<double>(wingbeat_plan_get_real, handle(), attribute);
  }
  size_t size_of(wingbeat_plan_attribute attribute) const {
    return static_cast<size_t>(detail::result_of<int64_t>(wingbeat_plan_get_integer, handle(), attribute));
  }

  Problem problem_;
  std::shared_ptr<wingbeat_plan> handle_;
};

struct Finding {
  std::string topic;
  bool ok = false;
  std::string found;
  std::string advice;
};

inline std::vector<Finding> diagnose() {
  std::vector<Finding> findings;
  const auto collect = [](void* context, const char* topic, int ok, const char* found, const char* advice) {
    static_cast<std::vector<Finding>*>(context)->push_back({topic, ok != 0, found, advice});
  };
  detail::check(wingbeat_diagnose(collect, &findings));
  return findings;
}

inline void set_log_callback(wingbeat_log_callback callback, void* context = nullptr) {
  detail::check(wingbeat_set_log_callback(callback, context));
}

inline std::string version() { return wingbeat_version_text(); }

}  // namespace wingbeat
