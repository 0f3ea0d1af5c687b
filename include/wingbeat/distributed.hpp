// Distributed FFTs for C++17: a header-only layer over distributed.h, which documents the contract.
//
//   wingbeat::distributed::Plan plan(wingbeat::Problem("fft 512x512x512 f64"), MPI_COMM_WORLD, my_box, my_box);
//   plan.execute(input, output, stream);
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "wingbeat/distributed.h"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::distributed {

using Box = wingbeat_box;

// In place of a box: the library deals that side out, or leaves a transposed output where it is, and the plan tells.
inline constexpr std::nullopt_t kAnyBox = std::nullopt;

// Setters chain: Options().transport("nccl").compression(32).
class Options {
 public:
  Options& device(const std::string& name) {
    return set(wingbeat_distributed_options_set_device, detail::c_text(name));
  }
  Options& policy(const std::string& name) {
    return set(wingbeat_distributed_options_set_policy, detail::c_text(name));
  }
  Options& time_budget(double seconds) { return set(wingbeat_distributed_options_set_time_budget, seconds); }
  Options& transport(const std::string& name) {
    return set(wingbeat_distributed_options_set_transport, detail::c_text(name));
  }
  Options& decomposition(const std::string& name) {
    return set(wingbeat_distributed_options_set_decomposition, detail::c_text(name));
  }
  Options& transposed(bool value = true) { return set(wingbeat_distributed_options_set_transposed, value ? 1 : 0); }
  Options& compression(int bits) { return set(wingbeat_distributed_options_set_compression, bits); }
  Options& tolerance(double error) { return set(wingbeat_distributed_options_set_tolerance, error); }
  Options& chunks(int count) { return set(wingbeat_distributed_options_set_chunks, count); }
  Options& link(double bytes_per_second, double message_seconds) {
    return set(wingbeat_distributed_options_set_link, bytes_per_second, message_seconds);
  }

  const wingbeat_distributed_options* handle() const noexcept { return handle_.get(); }

 private:
  template <class Setter, class... Values>
  Options& set(Setter setter, Values... values) {
    detail::check(setter(handle_.get(), values...));
    return *this;
  }

  detail::OptionsHandle<wingbeat_distributed_options, wingbeat_distributed_options_create,
                        wingbeat_distributed_options_copy, wingbeat_distributed_options_destroy>
      handle_;
};

// Making, executing and destroying one are collective.
class Plan {
 public:
  Plan(const Problem& problem, MPI_Comm communicator, const std::optional<Box>& input, const std::optional<Box>& output,
       const Options& options = {})
      : problem_(problem),
        handle_(detail::result_of<wingbeat_distributed_plan*>(wingbeat_distributed_plan_create, problem.handle(),
                                                              communicator, input ? &*input : nullptr,
                                                              output ? &*output : nullptr, options.handle()),
                wingbeat_distributed_plan_destroy) {}

  // NOLINTNEXTLINE(readability-make-member-function-const): it fills the plan's own buffers.
  void execute(const void* input, void* output, wingbeat_stream stream = nullptr) {
    detail::check(wingbeat_distributed_execute(handle(), input, output, stream));
  }
  template <class In, class Out>
  void execute_host(const std::vector<In>& input, std::vector<Out>& output) {
    // Every rank runs the same program, so all of them refuse alike.
    detail::check_elements(input, problem_.type_name());
    detail::check_elements(output, problem_.type_name());
    detail::check(wingbeat_distributed_execute_host(handle(), input.data(), input.size() * sizeof(In), output.data(),
                                                    output.size() * sizeof(Out)));
  }

  Box input_box() const { return detail::result_of<Box>(wingbeat_distributed_plan_get_box, handle(), WINGBEAT_INPUT); }
  Box output_box() const {
    return detail::result_of<Box>(wingbeat_distributed_plan_get_box, handle(), WINGBEAT_OUTPUT);
  }
  size_t input_bytes() const { return count_of(WINGBEAT_DISTRIBUTED_INPUT_BYTES); }
  size_t output_bytes() const { return count_of(WINGBEAT_DISTRIBUTED_OUTPUT_BYTES); }
  size_t device_bytes() const { return count_of(WINGBEAT_DISTRIBUTED_DEVICE_BYTES); }
  size_t pinned_bytes() const { return count_of(WINGBEAT_DISTRIBUTED_PINNED_BYTES); }
  size_t sent_bytes() const { return count_of(WINGBEAT_DISTRIBUTED_SENT_BYTES); }
  size_t sent_messages() const { return count_of(WINGBEAT_DISTRIBUTED_SENT_MESSAGES); }
  int exchanges() const { return static_cast<int>(count_of(WINGBEAT_DISTRIBUTED_EXCHANGES)); }
  int compression() const { return static_cast<int>(count_of(WINGBEAT_DISTRIBUTED_COMPRESSION)); }
  double error_bound() const {
    return detail::result_of<double>(wingbeat_distributed_plan_get_real, handle(), WINGBEAT_DISTRIBUTED_ERROR_BOUND);
  }
  std::string decomposition() const { return text_of(WINGBEAT_DISTRIBUTED_DECOMPOSITION); }
  std::string description() const { return text_of(WINGBEAT_DISTRIBUTED_DESCRIPTION); }

  wingbeat_distributed_plan* handle() const noexcept { return handle_.get(); }

 private:
  std::string text_of(wingbeat_distributed_attribute attribute) const {
    return detail::result_of<const char*>(wingbeat_distributed_plan_get_text, handle(), attribute);
  }
  size_t count_of(wingbeat_distributed_attribute attribute) const {
    return static_cast<size_t>(detail::result_of<int64_t>(wingbeat_distributed_plan_get_integer, handle(), attribute));
  }

  Problem problem_;
  std::unique_ptr<wingbeat_distributed_plan, void (*)(wingbeat_distributed_plan*)> handle_;
};

}  // namespace wingbeat::distributed
