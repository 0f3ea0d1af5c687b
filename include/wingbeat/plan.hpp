// Options, plans and execution. Include it through wingbeat.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "wingbeat/library.hpp"
#include "wingbeat/problem.hpp"

namespace wingbeat {

// Setters chain: Options().device("cuda:1").mapping(saved).
class Options {
 public:
  Options& device(const std::string& name) { return set(wingbeat_options_set_device, name); }
  Options& mapping(const std::string& text) { return set(wingbeat_options_set_mapping, text); }
  Options& architecture(const std::string& name) { return set(wingbeat_options_set_architecture, name); }
  Options& policy(const std::string& name) { return set(wingbeat_options_set_policy, name); }
  Options& start(const std::string& when) { return set(wingbeat_options_set_start, when); }
  Options& time_budget(double seconds) { return set_values(wingbeat_options_set_time_budget, seconds); }
  Options& jobs(int count) { return set_values(wingbeat_options_set_jobs, count); }
  Options& shared(bool value = true) { return set_values(wingbeat_options_set_shared, value ? 1 : 0); }

  // Calls come one at a time, from any thread, and must not throw. Copies of the options share the callback.
  using Progress = std::function<void(const std::string& stage, int64_t done, int64_t total)>;
  Options& progress(Progress callback) {
    const wingbeat_progress_callback forward = [](void* context, const char* stage, int64_t done, int64_t total) {
      (*static_cast<Progress*>(context))(stage, done, total);
    };
    progress_ = std::make_shared<Progress>(std::move(callback));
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

  detail::OptionsHandle<wingbeat_options, wingbeat_options_create, wingbeat_options_copy, wingbeat_options_destroy>
      handle_;
  std::shared_ptr<Progress> progress_;
};

using Binding = wingbeat_binding;
using Statistics = wingbeat_statistics;

// What load and store code has as at.pointer<T>(number).
template <class T>
Binding array_argument(int number, const T* first, size_t count) {
  return {WINGBEAT_ARRAY_ARGUMENT + number, first, count * sizeof(T)};
}

// The same for at.scalar<T>(number). The variable is read when the plan is executed.
template <class T>
Binding scalar_argument(int number, const T& value) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "a scalar has 8 bytes at most");
  return {WINGBEAT_SCALAR_ARGUMENT + number, &value, sizeof value};
}

// A temporary could be gone by then, so the binding holds its value.
template <class T>
Binding scalar_argument(int number, const T&& value) {
  Binding binding = scalar_argument(number, value);
  binding.operand = WINGBEAT_SCALAR_VALUE + number;
  std::memcpy(&binding.pointer, static_cast<const void*>(&value), sizeof value);
  return binding;
}

namespace detail {

template <class Element, class = void>
struct ScalarOf {
  using type = Element;
};
template <class Element>
struct ScalarOf<Element, std::void_t<typename Element::value_type>> {
  using type = typename Element::value_type;
};

// A vector of wider or other numbers is large enough, so nothing else would notice it. Bytes and structs may hold
// anything.
template <class Element>
void check_elements(const std::vector<Element>& /*array*/, const std::string& type) {
  using Scalar = typename ScalarOf<Element>::type;
  const auto is = [&](const char* prefix) { return type.rfind(prefix, 0) == 0; };
  const char* held = nullptr;
  if (std::is_same_v<Scalar, double> && !is("f64")) held = "doubles";
  if (std::is_same_v<Scalar, float> && !is("f32")) held = "floats";
  if (std::is_integral_v<Scalar> && sizeof(Scalar) == 8 && (is("u32") || is("i32"))) held = "64-bit integers";
  if (held == nullptr || is("none")) return;
  throw Error(WINGBEAT_BAD_REQUEST, "the problem takes " + type + ", and a vector holds " + held + ": change either");
}

// Without `isigned`, an ntt would take a negative number's bits for a large residue.
template <class Element>
void check_signs(const std::vector<Element>& array, const Problem& problem, const char* flag) {
  if constexpr (std::is_integral_v<Element> && std::is_signed_v<Element> && sizeof(Element) >= 4) {
    if (problem.moduli().empty() || problem.has_option(flag) || problem.has_option("itype") ||
        problem.has_option("load") || problem.type_name() == "u256")
      return;
    for (const Element value : array) {
      if (value < 0)
        throw Error(WINGBEAT_BAD_REQUEST, std::string("a vector holds a negative number: add ") + flag +
                                              " to the problem, or pass unsigned words");
    }
  }
}

}  // namespace detail

// Returns once every live plan has its exact kernels.
inline void finish_compiling() { detail::check(wingbeat_finish_compiling()); }

// Copies share one immutable handle.
class Plan {
 public:
  explicit Plan(const Problem& problem, const Options& options = {}) : Plan(wingbeat_plan_create, problem, options) {}

  // Answers every query, compiles nothing, and cannot be executed.
  static Plan preview(const Problem& problem, const Options& options = {}) {
    return {wingbeat_plan_preview, problem, options};
  }

  // One process compiles, and others make the same plan from these bytes.
  std::string exported() const { return detail::exported_bytes(handle()); }
  static Plan imported(const Problem& problem, const std::string& bytes, const Options& options = {}) {
    const auto make = [&](const wingbeat_problem* what, const wingbeat_options* how, wingbeat_plan** plan) {
      return wingbeat_plan_import(what, how, bytes.data(), bytes.size(), plan);
    };
    return {make, problem, options};
  }

  // These only enqueue, and take device pointers.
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
  void execute(const std::vector<Binding>& bindings, wingbeat_stream stream = nullptr) const {
    detail::check(wingbeat_execute_bound(handle(), bindings.data(), bindings.size(), stream));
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
    detail::check_elements(filter, problem_.type_name());
    detail::check_signs(filter, problem_, "fsigned");
    execute_host({bound(WINGBEAT_INPUT, problem_.input(), input),
                  {WINGBEAT_FILTER, filter.data(), filter.size() * sizeof(Tap)},
                  bound(WINGBEAT_OUTPUT, problem_.output(), output)});
  }

  const Problem& problem() const noexcept { return problem_; }
  std::string device() const { return text_of(WINGBEAT_PLAN_DEVICE); }
  std::string architecture() const { return text_of(WINGBEAT_PLAN_ARCHITECTURE); }
  bool is_compiled() const { return size_of(WINGBEAT_PLAN_IS_COMPILED) != 0; }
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
  size_t table_bytes() const { return size_of(WINGBEAT_PLAN_TABLE_BYTES); }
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
    if (!problem_.is_in_place() || operand == WINGBEAT_INPUT) detail::check_elements(array, layout.type_name);
    if (operand == WINGBEAT_INPUT) detail::check_signs(array, problem_, "isigned");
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

}  // namespace wingbeat
