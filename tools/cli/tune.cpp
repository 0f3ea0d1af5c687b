#include <fmt/core.h>

#include <algorithm>

#include "engine/files/refuse.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/progress_bar.hpp"
#include "wingbeat/deployment.hpp"

namespace wingbeat::cli {
namespace {

std::string microseconds(double seconds) { return fmt::format("{:.2f} us", seconds * 1e6); }

void print_trial(const Trial& trial) {
  fmt::print("  {:>14} (predicted {:>12})  {}{}{}\n", trial.state == "ok" ? microseconds(trial.seconds) : trial.state,
             microseconds(trial.predicted_seconds), trial.mapping, trial.message.empty() ? "" : ": ", trial.message);
}

std::vector<Trial> tune_with_bar(const Problem& problem, const TuneRequest& request) {
  ProgressBar bar;
  return wingbeat::tune(problem, request.plan.options().jobs(request.jobs).progress(std::ref(bar)));
}

void tune_problem(const Problem& problem, const TuneRequest& request) {
  const std::vector<Trial> trials = tune_with_bar(problem, request);
  const Trial& usual = trials.at(0);
  for (const Trial& best : trials) {
    if (!best.is_chosen) continue;
    fmt::print("{}: {}, the best of {}; the default: {}\n  {}\n", problem.text(), microseconds(best.seconds),
               counted(std::ssize(trials), "mapping", "mappings"),
               usual.state == "ok" ? microseconds(usual.seconds) : usual.state, best.mapping);
  }
  const auto is_wrong = [](const Trial& trial) { return trial.state == "wrong"; };
  for (const Trial& trial : trials) {
    if (request.lists_trials || is_wrong(trial)) print_trial(trial);
  }
  std::fflush(stdout);
  if (const auto wrong = std::count_if(trials.begin(), trials.end(), is_wrong); wrong > 0) {
    throw Error(WINGBEAT_DEVICE_ERROR,
                fmt::format("{} COMPUTED WRONGLY, and could not win. Please report this, with the output above",
                            counted(wrong, "mapping", "mappings")));
  }
}

void tune_line(const ManifestLine& line, const TuneRequest& request) {
  const Problem problem(line.problem);
  if (line.mapping.empty() && problem.transform_count() > 0) return tune_problem(problem, request);
  fmt::print("{}: skipped, since {}\n", problem.text(), line.mapping.empty() ? "it is empty" : "it gives its mapping");
}

// Returns what went wrong, once every line has had its turn.
std::optional<Error> tune_manifest(const std::string& path, const TuneRequest& request) {
  std::string failures;
  wingbeat_status status = WINGBEAT_BAD_REQUEST;
  for (const ManifestLine& line : read_manifest(path)) {
    try {
      tune_line(line, request);
    } catch (const Error& error) {
      failures += fmt::format("{}{}, line {}: {}", failures.empty() ? "" : "\n", path, line.number, error.what());
      if (error.status() != WINGBEAT_BAD_REQUEST) status = error.status();
      if (status == WINGBEAT_UNAVAILABLE) break;  // With no GPU or nowhere to store, the rest would fail alike.
    }
  }
  return failures.empty() ? std::nullopt : std::optional(Error(status, failures));
}

void list_results() {
  for (const Tuning& tuning : list_tunings()) {
    fmt::print("{} @ {}  # {}: {}; the default: {}\n", tuning.problem, tuning.mapping, tuning.device,
               microseconds(tuning.seconds), microseconds(tuning.default_seconds));
  }
}

}  // namespace

void tune(const TuneRequest& request) {
  const bool has_problem = !request.plan.problem.empty();
  if (!has_problem && !request.manifest && request.imports.empty() && !request.export_path && !request.lists_results) {
    files::refuse("tune needs a PROBLEM, --manifest, --import, --export or --list");
  }
  const auto results = [](size_t count) { return counted(static_cast<int64_t>(count), "result", "results"); };
  for (const std::string& path : request.imports)
    fmt::print("imported {} from {}\n", results(import_tunings(path)), path);
  if (has_problem) tune_problem(Problem(request.plan.problem), request);
  const std::optional<Error> failure = request.manifest ? tune_manifest(*request.manifest, request) : std::nullopt;
  if (request.lists_results) list_results();
  if (request.export_path) {
    std::fflush(stdout);
    // The file may be standard output itself.
    fmt::print(stderr, "exported {} to {}\n", results(export_tunings(*request.export_path)), *request.export_path);
  }
  if (failure) throw Error(*failure);
}

}  // namespace wingbeat::cli
