// What the C ABI's opaque types hold.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/api/boundary.hpp"
#include "engine/device/device.hpp"
#include "engine/runtime/choice.hpp"

struct wingbeat_problem {
  std::string written;  // Canonical text would forget which defaults were spelled out.
  wingbeat::engine::Problem value;
  wingbeat::engine::api::Attributes attributes;
  std::map<wingbeat_operand, wingbeat::engine::api::Attributes> operands;  // Those that have a layout.
};

struct wingbeat_options {
  std::optional<std::string> device;
  std::optional<std::string> mapping;
  std::optional<std::string> architecture;
  std::optional<std::string> policy;
  std::optional<std::string> start;
  double time_budget = 0;
  int jobs = 0;
  bool shared = false;
  wingbeat_progress_callback progress = nullptr;
  void* progress_context = nullptr;

  std::string device_name() const { return device.value_or(wingbeat::engine::default_device()); }
  bool names_architecture() const {
    if (architecture && device) wingbeat::engine::reject("both a device and an architecture are given: choose one");
    return architecture.has_value();
  }
  size_t checked_jobs() const {
    if (jobs < 0) wingbeat::engine::reject("there cannot be {} jobs: use 1 or more, or 0 for the default", jobs);
    return static_cast<size_t>(jobs);
  }
  void report_progress(const char* stage, int64_t done, int64_t total) const {
    if (progress != nullptr) progress(progress_context, stage, done, total);
  }
};

struct wingbeat_report {
  std::vector<wingbeat::engine::api::Attributes> rows;
};

struct wingbeat_plan {
  wingbeat::engine::Problem problem;
  wingbeat::engine::DeviceSpec spec;
  wingbeat::engine::OperandSpans spans;
  wingbeat::engine::api::Attributes attributes;
  std::optional<wingbeat::engine::Plan> loaded;    // Absent in a preview.
  std::optional<wingbeat::engine::Plan> preparer;  // Of a loaded convolution's filters.

  // Filled on first request, since most plans are never asked.
  mutable std::mutex candidates_mutex;
  mutable std::vector<std::string> candidates;
  mutable std::vector<const char*> candidate_pointers;
  mutable std::once_flag exporting;
  mutable std::string exported;
};

namespace wingbeat::engine::api {

inline wingbeat_options options_or_defaults(const wingbeat_options* given) {
  return given != nullptr ? *given : wingbeat_options{};
}

// Checked, and with the default filled in.
double time_budget_of(const wingbeat_options& options);

// `deed` is what a preview cannot be, such as "executed".
inline const Plan& loaded(const wingbeat_plan* plan, const char* deed) {
  if (!required(plan, "plan")->loaded) reject("a preview cannot be {}: make the plan with wingbeat_plan_create", deed);
  return *plan->loaded;
}

using Rows = std::vector<Attributes>;

template <class MakeRows>
wingbeat_status report_on(wingbeat_report** report, const MakeRows& make) {
  return create(report, "report", [&] { return std::make_unique<wingbeat_report>(wingbeat_report{make()}); });
}

}  // namespace wingbeat::engine::api
