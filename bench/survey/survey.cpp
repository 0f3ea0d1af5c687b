#include "bench/survey/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <future>
#include <map>
#include <thread>

#include "bench/csv.hpp"
#include "bench/wall_clock.hpp"
#include "engine/common/error.hpp"
#include "engine/common/scratch_folder.hpp"
#include "engine/operators/planning.hpp"
#include "engine/runtime/tuning/probe.hpp"
#include "engine/runtime/tuning/rig.hpp"
#include "engine/runtime/tuning/tuner.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::bench {
namespace {

using engine::Mapping;
using engine::Plan;
using engine::Problem;
using Device = std::shared_ptr<engine::Device>;

constexpr size_t kAheadPerJob = 8;
constexpr size_t kRetimed = 3;  // The least of many timings is partly luck, so the quickest few are timed again.

// Loads plans in the order that they were asked for. What has not started by the end is dropped.
class Loaders {
 public:
  explicit Loaders(size_t count) {
    while (threads_.size() < count) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  ~Loaders() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  std::future<Plan> load(const Device& device, const Problem& form, const Mapping& mapping) {
    const std::lock_guard lock(mutex_);
    has_work_.notify_one();
    return queue_.emplace_back([=] { return engine::load_candidate(device, form, mapping); }).get_future();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<Plan()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      task = {};
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::packaged_task<Plan()>> queue_;
  std::vector<std::jthread> threads_;
};

// Rows of timings, lines of ratios and complaints, each flushed as it comes.
class Report {
 public:
  Report(const std::string& path, std::vector<std::string> ratio_names)
      : names_(std::move(ratio_names)), ratios_(names_.size()) {
    if (!path.empty()) file_.open(path);
    if (!path.empty() && !file_) engine::reject("cannot write {}", path);
    file_ << "problem,mapping,seconds,registers,spilled_bytes,is_default" << std::endl;
    fmt::print("{:>13}  {:>10}  problem\n", fmt::join(names_, "  "), "best us");
  }

  void add_row(const std::string& problem, const std::string& mapping, double seconds, engine::KernelResources used,
               bool is_default) {
    file_ << fmt::format("{},{},{:.5e},{},{},{:d}", csv_field(problem), csv_field(mapping), seconds, used.registers,
                         used.spilled_bytes, is_default)
          << std::endl;
    ++rows_;
  }

  void add_ratios(const std::vector<double>& ratios, double best_seconds, const std::string& remark) {
    for (size_t r = 0; r < ratios.size(); ++r) ratios_[r].push_back(ratios[r]);
    fmt::print("{:13.3f}  {:10.2f}  {}\n", fmt::join(ratios, "  "), best_seconds * 1e6, remark);
    std::fflush(stdout);
  }

  void complain(const std::string& problem, const std::string& fault) {
    fmt::print(stderr, "FAULT in '{}': {}\n", problem, fault);
    ++faults_;
  }

  double elapsed() const { return clock_.seconds(); }

  int finish() const {
    fmt::print("{} problems, {} rows and {} faults in {:.1f} s\n", ratios_[0].size(), rows_, faults_, elapsed());
    for (size_t r = 0; r < ratios_.size() && !ratios_[r].empty(); ++r) {
      double logs = 0;
      for (const double ratio : ratios_[r]) logs += std::log(ratio);
      fmt::print("{}: geometric mean {:.3f}, worst {:.3f}\n", names_[r], std::exp(logs / double(ratios_[r].size())),
                 engine::quantile(ratios_[r], 1));
    }
    return faults_;
  }

 private:
  WallClock clock_;
  std::ofstream file_;
  std::vector<std::string> names_;
  std::vector<std::vector<double>> ratios_;
  int rows_ = 0;
  int faults_ = 0;
};

// The median time of each, in turns. A plan that is listed twice is timed once.
std::vector<double> side_by_side(engine::Rig& rig, const std::vector<const Plan*>& plans, double seconds) {
  std::map<std::string, size_t> places;
  std::vector<const Plan*> distinct;
  for (const Plan* const plan : plans) {
    if (places.emplace(plan->blueprint().mapping, distinct.size()).second) distinct.push_back(plan);
  }
  const auto times = rig.race(distinct, seconds);
  std::vector<double> medians(plans.size());
  std::transform(plans.begin(), plans.end(), medians.begin(),
                 [&](const Plan* plan) { return engine::quantile(times[places[plan->blueprint().mapping]], 0.5); });
  return medians;
}

Problem whole_form(const Device& device, const std::string& text) {
  const Problem problem = engine::parse_problem(text);
  Problem form = engine::form_to_time(problem, device->free_bytes());
  if (transform_count(form) == 0 || form.batch != planning_form(problem).batch) {
    engine::reject("its batch is empty, or too large to be timed whole");
  }
  return form;
}

struct Subject {
  std::string text;
  Problem form;
  std::vector<Mapping> mappings;  // The default first.
  std::vector<std::future<Plan>> plans;
};

// A short problem has few formulas, so its ranking is made up to `count` with the neighbours of its favourites.
std::vector<Mapping> candidates_for(const Problem& form, const engine::DeviceSpec& spec, size_t count) {
  std::vector<Mapping> all = ranked_mappings(form, machine_for(spec));
  engine::Novelty novelty(form, spec);
  std::erase_if(all, [&](const Mapping& mapping) { return !novelty.admits(mapping); });
  for (size_t rank = 0; rank < all.size() && all.size() < count; ++rank) {
    for (const engine::Neighbour& neighbour : engine::neighbours_of(all[rank])) {
      if (all.size() < count && novelty.admits(neighbour.mapping)) all.push_back(neighbour.mapping);
    }
  }
  return all;
}

std::vector<Mapping> mappings_to_time(const Subject& subject, const engine::DeviceSpec& spec,
                                      const SurveyOptions& options) {
  std::vector<Mapping> mappings;
  if (const auto given = options.mappings.find(subject.text); given != options.mappings.end()) {
    for (const std::string& text : given->second) mappings.push_back(engine::parse_mapping(text));
  }
  if (!mappings.empty()) return mappings;
  const std::vector<Mapping> ranked = candidates_for(subject.form, spec, options.candidates + 1);
  const size_t first = std::min(ranked.size(), options.candidates + 1);
  const size_t rest = std::max(first, std::min(ranked.size(), engine::kShortlist)) - first;
  const size_t others = std::min(options.others, rest);
  for (size_t i = 0; i < first + others; ++i) {
    mappings.push_back(ranked[i < first ? i : first + (2 * (i - first) + 1) * rest / (2 * others)]);
  }
  return mappings;
}

Subject begin_subject(const Device& device, const std::string& text, const SurveyOptions& options, Loaders& loaders) {
  Subject subject{text, whole_form(device, text)};
  subject.mappings = mappings_to_time(subject, device->spec(), options);
  for (const Mapping& mapping : subject.mappings) subject.plans.push_back(loaders.load(device, subject.form, mapping));
  return subject;
}

struct Timed {
  Plan plan;
  double seconds;
  size_t camp;
};

void report_regret(const Subject& subject, const std::deque<Timed>& timed, const engine::Jury& jury, engine::Rig& rig,
                   Report& report) {
  std::multimap<double, const Plan*> right;
  for (const Timed& row : timed) {
    if (row.camp == jury.verdict()) {
      right.emplace(row.seconds, &row.plan);
    } else {
      report.complain(subject.text, "WRONG RESULT from " + row.plan.blueprint().mapping);
    }
  }
  if (right.empty() || timed[0].plan.blueprint().mapping != to_text(subject.mappings[0])) return;
  std::vector<const Plan*> plans{&timed[0].plan};
  for (const auto& [seconds, plan] : right) {
    if (plans.size() <= kRetimed) plans.push_back(plan);
  }
  const std::vector<double> times = side_by_side(rig, plans, 0.08);
  const double best = engine::quantile(times, 0);
  report.add_ratios({times[0] / best}, best, fmt::format("{}  ({} timed)", subject.text, timed.size()));
}

void time_subject(Subject& subject, engine::Rig& rig, Report& report, double deadline) {
  rig.set_problem(subject.form);
  engine::Jury jury(subject.form);
  std::deque<Timed> timed;
  for (size_t i = 0; i < subject.plans.size(); ++i) {
    if (report.elapsed() > deadline) return;
    const std::string mapping = to_text(subject.mappings[i]);
    try {
      Plan plan = subject.plans[i].get();
      const size_t camp = jury.hear(subject.mappings[i], rig.check(plan));
      const double seconds = rig.time(plan);
      report.add_row(subject.text, mapping, seconds, plan.resources(), i == 0);
      timed.push_back({std::move(plan), seconds, camp});
    } catch (const engine::Error& error) {
      report.complain(subject.text, fmt::format("{}: {}", mapping, error.what()));
    }
  }
  report_regret(subject, timed, jury, rig, report);
}

std::vector<std::string> quickest_mappings(const std::vector<CsvRow>& rows, const std::string& problem) {
  std::multimap<double, std::string> by_time;
  for (const CsvRow& row : rows) {
    if (row.at("problem") == problem) by_time.emplace(std::stod(row.at("seconds")), row.at("mapping"));
  }
  if (by_time.empty()) engine::reject("the earlier survey does not have it");
  std::vector<std::string> mappings;
  for (const auto& [seconds, mapping] : by_time) {
    if (mappings.size() < kRetimed) mappings.push_back(mapping);
  }
  return mappings;
}

void tune_subject(const Device& device, const std::string& text, std::vector<std::string> mappings,
                  const SurveyOptions& options, Report& report) {
  const Problem form = whole_form(device, text);
  const engine::ScratchFolder cold;
  setenv("WINGBEAT_CACHE_DIR", cold.path().c_str(), 1);
  const engine::TuneReport tuned =
      engine::tune(device, engine::parse_problem(text), {.seconds = options.tune_seconds, .jobs = options.jobs});
  for (const engine::Trial& trial : tuned.trials) {
    if (trial.status == engine::Trial::Status::right) {
      report.add_row(text, trial.mapping, trial.seconds, trial.resources, &trial == tuned.trials.data());
    } else {
      report.complain(text, fmt::format("{} ({}): {}", trial.mapping, name_of(trial.status), trial.fault));
    }
  }
  if (!tuned.result) return;

  mappings.insert(mappings.begin(), {tuned.result->mapping, tuned.trials[0].mapping});
  Loaders loaders(mappings.size());
  std::deque<std::shared_future<Plan>> loading;
  for (const std::string& mapping : mappings) {
    loading.emplace_back(loaders.load(device, form, engine::parse_mapping(mapping)));
  }
  std::vector<const Plan*> plans(loading.size());
  std::transform(loading.begin(), loading.end(), plans.begin(), [](const auto& plan) { return &plan.get(); });
  engine::Rig rig(device);
  rig.set_problem(form);
  const std::vector<double> times = side_by_side(rig, plans, 0.25);
  const double best = *std::min_element(times.begin() + 1, times.end());
  report.add_ratios({times[1] / best, times[0] / best, times[0] / times[1]}, best,
                    fmt::format("{}  ({} tried in {:.1f} s)", text, tuned.trials.size(), tuned.elapsed_seconds));
}

template <class Action>
void or_complain(Report& report, const std::string& problem, const Action& action) {
  try {
    action();
  } catch (const engine::Error& error) {
    report.complain(problem, error.what());
  }
}

}  // namespace

int survey_candidates(const Device& device, const SurveyOptions& options) {
  Report report(options.output, {"default/best"});
  engine::Rig rig(device);
  Loaders loaders(options.jobs);
  std::deque<Subject> begun;
  size_t ahead = 0;  // The plans of all the subjects begun.
  auto next = options.problems.begin();
  while (report.elapsed() < options.seconds && (next != options.problems.end() || !begun.empty())) {
    if (next != options.problems.end() &&
        (begun.empty() || ahead - begun[0].plans.size() < kAheadPerJob * options.jobs)) {
      or_complain(report, *next,
                  [&] { ahead += begun.emplace_back(begin_subject(device, *next, options, loaders)).plans.size(); });
      ++next;
      continue;
    }
    or_complain(report, begun[0].text, [&] { time_subject(begun[0], rig, report, options.seconds); });
    ahead -= begun[0].plans.size();
    begun.pop_front();
  }
  return report.finish();
}

int survey_tuner(const Device& device, const SurveyOptions& options) {
  const std::vector<CsvRow> rows = read_csv(read_text(options.earlier));
  Report report(options.output, {"default/best", "tuned/best", "tuned/default"});
  for (const std::string& text : options.problems) {
    if (report.elapsed() + options.tune_seconds > options.seconds) break;
    or_complain(report, text, [&] { tune_subject(device, text, quickest_mappings(rows, text), options, report); });
  }
  return report.finish();
}

std::vector<std::string> surveyed_problems(const std::string& path) {
  std::vector<std::string> problems;
  for (const CsvRow& row : read_csv(read_text(path))) {
    const std::string problem = row.at("problem");
    if (std::find(problems.begin(), problems.end(), problem) == problems.end()) problems.push_back(problem);
  }
  return problems;
}

}  // namespace wingbeat::bench
