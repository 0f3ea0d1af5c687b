#include <algorithm>

#include "engine/api/handles.hpp"
#include "engine/common/clock.hpp"
#include "engine/device/kernel_cache.hpp"
#include "engine/runtime/tuning/rig.hpp"
#include "engine/runtime/tuning/tuner.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

constexpr int64_t kWholeBudget = 100;

Attributes trial_row(const Trial& trial, const Tuning& result) {
  const bool is_chosen = trial.mapping == result.mapping;
  return {{WINGBEAT_REPORT_MAPPING, trial.mapping},
          {WINGBEAT_REPORT_CHOSEN, int64_t{is_chosen}},
          {WINGBEAT_REPORT_SECONDS, trial.seconds},
          {WINGBEAT_REPORT_PREDICTED_SECONDS, trial.predicted_seconds},
          {WINGBEAT_REPORT_STATE, std::string(trial.status == Trial::Status::right ? "ok" : name_of(trial.status))},
          {WINGBEAT_REPORT_MESSAGE, trial.fault}};
}

// Progress is the share of the budget that is spent.
TuneReport tune_with_progress(const Problem& problem, const wingbeat_options& options) {
  if (options.architecture) reject("tuning measures on a device: leave the architecture out");
  TuneOptions how{.seconds = time_budget_of(options), .jobs = options.checked_jobs()};
  if (options.mapping) how.incumbents = {to_text(parse_mapping(*options.mapping))};
  writable_cache_settings("keep tuning results in");
  const std::shared_ptr<Device> device = open_device(options.device_name());
  const auto start = Clock::now();
  how.on_trial = [&](const Trial&) {
    const double spent = seconds_since(start) / how.seconds;
    options.report_progress("measuring", static_cast<int64_t>(std::min(spent, 0.99) * kWholeBudget), kWholeBudget);
  };
  options.report_progress("measuring", 0, kWholeBudget);
  TuneReport report = tune_and_keep(device, problem, how);
  options.report_progress("measuring", kWholeBudget, kWholeBudget);
  return report;
}

Rows trial_rows(const TuneReport& report) {
  if (!report.result) {
    fail(Fault::device, "no result is stored, since none of the {} mappings measured can be trusted: see the log",
         report.trials.size());
  }
  if (!report.storing_fault.empty()) {
    fail(Fault::unavailable, "{}. The best mapping was: {}", report.storing_fault, report.result->mapping);
  }
  return collect(report.trials, [&](const Trial& trial) { return trial_row(trial, *report.result); });
}

}  // namespace

double wingbeat::engine::api::time_budget_of(const wingbeat_options& options) {
  const double seconds = options.time_budget != 0 ? options.time_budget : TuneOptions{}.seconds;
  check_budget(seconds);
  return seconds;
}

wingbeat_status wingbeat_tune(const wingbeat_problem* problem, const wingbeat_options* options,
                              wingbeat_report** report) {
  return report_on(report, [&] {
    return trial_rows(tune_with_progress(required(problem, "problem")->value, options_or_defaults(options)));
  });
}

wingbeat_status wingbeat_plan_measure(const wingbeat_plan* plan, double* seconds) {
  return guarded([&] {
    required(seconds, "seconds");
    const Plan& executable = loaded(plan, "measured");
    *seconds = transform_count(plan->problem) == 0 ? 0 : measured_seconds(executable);
  });
}

wingbeat_status wingbeat_tuning_list(wingbeat_report** report) {
  return report_on(report, [] {
    const auto stored = stored_tunings(open_store(checked_cache_settings()));
    return collect(*stored, [](const Tuning& tuning) {
      return Attributes{{WINGBEAT_REPORT_PROBLEM, tuning.example},
                        {WINGBEAT_REPORT_DEVICE, tuning.device},
                        {WINGBEAT_REPORT_MAPPING, tuning.mapping},
                        {WINGBEAT_REPORT_SECONDS, tuning.seconds},
                        {WINGBEAT_REPORT_DEFAULT_SECONDS, tuning.default_seconds}};
    });
  });
}

wingbeat_status wingbeat_tuning_export(const char* path, size_t* count) {
  return guarded([&] {
    size_t& result = *required(count, "count");
    result = export_tunings(open_store(checked_cache_settings()), required(path, "path"));
  });
}

wingbeat_status wingbeat_tuning_import(const char* path, size_t* count) {
  return guarded([&] {
    size_t& result = *required(count, "count");
    result = import_tunings(open_store(writable_cache_settings("import into")), required(path, "path"));
  });
}
