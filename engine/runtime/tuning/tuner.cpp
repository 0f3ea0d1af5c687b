#include "engine/runtime/tuning/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <future>
#include <thread>

#include "engine/common/clock.hpp"
#include "engine/common/error.hpp"
#include "engine/common/log.hpp"
#include "engine/device/compile_queue.hpp"
#include "engine/device/kernel_cache.hpp"
#include "engine/runtime/deploy/manifest.hpp"
#include "engine/runtime/tuning/rig.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

using Status = Trial::Status;

constexpr size_t kRankedFirst = 34;  // After these, two candidates in three are neighbours of the leaders.
constexpr size_t kLeaders = 3;
constexpr size_t kFinalists = 6;
constexpr size_t kMostWitnesses = 3;      // Each is called only if the one before has failed.
constexpr double kContenderRatio = 1.08;  // Of a first timing to the best one.
constexpr double kFinalSeconds = 0.5;
constexpr double kClearRatio = 0.99;  // Of a winner's time to the default's, in three rounds of four.

struct Entrant {
  Neighbour candidate;
  Trial trial;
  std::future<std::unique_ptr<Plan>> loading;  // Valid until it is judged.
  std::unique_ptr<Plan> plan;                  // Kept only while it could reach the final.
  std::optional<size_t> camp;
  bool is_seeded = false;   // The default or an incumbent.
  bool is_witness = false;  // It checks the default's formula, so it too is measured whatever the budget.
  bool is_cancelled = false;

  bool is_ready() const { return loading.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
};

// Copies only move data, so formulas that differ in them alone share all their arithmetic, and any fault in it.
Formula without_copies(Formula formula) {
  std::erase_if(formula, [](const Node& node) { return node.kind == Node::Kind::copy; });
  for (Node& node : formula) node.inner = without_copies(std::move(node.inner));
  return formula;
}

class Contest {
 public:
  Contest(const std::shared_ptr<Device>& device, const Problem& problem, const TuneOptions& options)
      : device_(device),
        problem_(problem),
        options_(options),
        form_(form_to_time(problem, device->free_bytes())),
        jury_(form_),
        final_seconds_(std::min(kFinalSeconds, options.seconds / 10)) {}

  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;
  ~Contest() { queue_.cancel(); }  // After a failure, the other compiles are of no use.

  TuneReport run() {
    line_up();
    start_more();
    Rig rig(device_);
    rig.set_problem(form_);
    for (; any_loading(); start_more()) {
      if (seconds_left() <= 0 && !any_loading(true)) queue_.cancel();
      const auto ready = std::find_if(entrants_.begin(), entrants_.end(),
                                      [](const Entrant& e) { return e.loading.valid() && e.is_ready(); });
      if (ready != entrants_.end()) {
        judge(*ready, rig);
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
    convict_dissenters();
    const Entrant* const winner = is_unchecked() ? give_up() : run_final(rig);
    TuneReport report;
    for (const Entrant& entrant : entrants_) {
      if (!entrant.is_cancelled) report.trials.push_back(entrant.trial);
    }
    if (winner != nullptr) report.result = result_for(winner->trial);
    report.elapsed_seconds = seconds_since(start_);
    return report;
  }

 private:
  // The default, the incumbents, and then the formulas that can check the default's, the most unlike it first.
  void line_up() {
    ranked_ = ranked_mappings(planning_form(problem_), machine_for(device_->spec(), problem_));
    const Formula arithmetic = without_copies(ranked_[0].formula);
    const auto add_witnesses = [&](const auto& differs) {
      for (const Mapping& mapping : ranked_) {
        if (witnesses_.size() < kMostWitnesses && differs(mapping.formula)) witnesses_.push_back(mapping);
      }
    };
    add_witnesses([&](const Formula& formula) { return without_copies(formula) != arithmetic; });
    if (witnesses_.empty()) add_witnesses([&](const Formula& formula) { return formula != ranked_[0].formula; });
    needs_witness_ = !witnesses_.empty() && has_comparable_output(form_);
    if (!start_ranked() || next_rank_ != 0) fail(Fault::internal, "the default mapping is not valid");
    for (const std::string& text : options_.incumbents) {
      if (const Mapping incumbent = parse_mapping(text); novelty_.admits(incumbent)) start({incumbent});
    }
    for (Entrant& entrant : entrants_) entrant.is_seeded = true;
  }

  bool any_loading(bool needed_only = false) const {
    return std::any_of(entrants_.begin(), entrants_.end(), [&](const Entrant& e) {
      return e.loading.valid() && (e.is_seeded || e.is_witness || !needed_only);
    });
  }

  bool is_unchecked() const { return needs_witness_ && !jury_.has_heard_besides(ranked_[0].formula); }

  void call_witness() {
    const auto will_check = [&](const Entrant& e) {
      return e.loading.valid() && (e.is_seeded || e.is_witness) && e.candidate.mapping.formula != ranked_[0].formula;
    };
    for (; is_unchecked() && !witnesses_.empty() && std::ranges::none_of(entrants_, will_check);
         witnesses_.pop_front()) {
      if (novelty_.admits(witnesses_.front())) start({witnesses_.front()});
      for (Entrant& entrant : entrants_) entrant.is_witness |= entrant.candidate.mapping == witnesses_.front();
    }
  }

  // No other formula could be run. If that was for want of memory, the caller may free some.
  const Entrant* give_up() const {
    if (shortage_) std::rethrow_exception(shortage_);
    return nullptr;
  }

  // Until the finalists must be timed again.
  double seconds_left() const { return options_.seconds - seconds_since(start_) - final_seconds_; }

  void start(const Neighbour& candidate) {
    Entrant& entrant = entrants_.emplace_back(Entrant{candidate, {to_text(candidate.mapping)}});
    entrant.loading = std::async(std::launch::async, [this, mapping = candidate.mapping, rank = entrants_.size()] {
      const TicketScope scope({&queue_, rank});
      return std::make_unique<Plan>(load_candidate(device_, form_, mapping));
    });
  }

  void start_more() {
    call_witness();
    size_t busy = 0;
    size_t unjudged = 0;
    for (const Entrant& entrant : entrants_) {
      if (!entrant.loading.valid()) continue;
      ++unjudged;
      busy += entrant.is_ready() ? 0 : 1;
    }
    for (; busy < jobs_ && unjudged < 2 * jobs_ && entrants_.size() < options_.most_candidates; ++busy, ++unjudged) {
      const double left = seconds_left() - double(unjudged) * judge_seconds_;
      if (left <= 0) return;
      const std::vector<double> compiles = queue_.seconds();
      const bool may_compile = compiles.empty() || quantile(compiles, 0.5) < left;
      const bool prefers_neighbour = entrants_.size() >= kRankedFirst && entrants_.size() % 3 != 0;
      if (prefers_neighbour && start_neighbour(may_compile)) continue;
      if (!(may_compile && start_ranked()) && !start_neighbour(may_compile)) return;
    }
  }

  bool start_ranked() {
    while (next_rank_ < ranked_.size() && !novelty_.admits(ranked_[next_rank_])) ++next_rank_;
    if (next_rank_ == ranked_.size()) return false;
    start({ranked_[next_rank_]});
    return true;
  }

  bool start_neighbour(bool may_compile) {
    for (const Entrant* const leader : contenders(kLeaders)) {
      for (const Neighbour& neighbour : neighbours_of(leader->candidate.mapping)) {
        const bool is_affordable = may_compile || (!neighbour.needs_compiling && reuses_kernels_);
        if (!is_affordable || !novelty_.admits(neighbour.mapping)) continue;
        start(neighbour);
        return true;
      }
    }
    return false;
  }

  // The quickest first.
  std::vector<Entrant*> members_of(std::optional<size_t> camp) {
    std::vector<Entrant*> members;
    for (Entrant& entrant : entrants_) {
      if (entrant.plan && entrant.camp == camp) members.push_back(&entrant);
    }
    std::stable_sort(members.begin(), members.end(),
                     [](const Entrant* a, const Entrant* b) { return a->trial.seconds < b->trial.seconds; });
    return members;
  }

  std::vector<Entrant*> contenders(size_t most) {
    std::vector<Entrant*> best = members_of(jury_.verdict());
    best.resize(std::min(best.size(), most));
    while (!best.empty() && best.back()->trial.seconds > kContenderRatio * best[0]->trial.seconds) best.pop_back();
    return best;
  }

  void judge(Entrant& entrant, Rig& rig) {
    const Clock::time_point begun = Clock::now();
    Trial& trial = entrant.trial;
    bool is_checking = false;
    try {
      std::unique_ptr<Plan> plan = entrant.loading.get();
      trial.predicted_seconds = plan->blueprint().predicted_seconds;
      trial.resources = plan->resources();
      is_checking = true;
      Digest output = rig.check(*plan);
      is_checking = false;
      trial.seconds = rig.time(*plan);
      entrant.camp = jury_.hear(entrant.candidate.mapping, std::move(output));
      entrant.plan = std::move(plan);
      const std::vector<Entrant*> members = members_of(entrant.camp);
      for (size_t place = kFinalists; place < members.size(); ++place) {
        if (!members[place]->is_seeded) members[place]->plan.reset();
      }
    } catch (const CompileCancelled&) {
      entrant.is_cancelled = true;
      return;
    } catch (const Error& error) {
      const bool is_wrong = is_checking && error.fault() == Fault::device;
      if (!is_wrong && &entrant == &entrants_.front()) throw;
      if (error.fault() == Fault::out_of_memory) shortage_ = std::current_exception();
      disqualify(trial, is_wrong ? Status::wrong : Status::failed, error.what());
    }
    judge_seconds_ = (judge_seconds_ + seconds_since(begun)) / 2;
    if (options_.on_trial) options_.on_trial(trial);
  }

  void disqualify(Trial& trial, Status status, const std::string& fault) const {
    trial.status = status;
    trial.fault = fault;
    if (status == Status::failed) return log(LogLevel::warning, "tuning skips '{}': {}", trial.mapping, fault);
    log(LogLevel::error, "WRONG RESULT from the mapping '{}' of '{}' on the {}: {}. Please report this bug",
        trial.mapping, to_text(problem_), device_->name(), fault);
  }

  void convict_dissenters() {
    const std::optional<size_t> verdict = jury_.verdict();
    const std::string fault = verdict
                                  ? fmt::format("its output differs from that of {} others", jury_.members(*verdict))
                                  : "the outputs disagree, and none has a majority";
    for (Entrant& entrant : entrants_) {
      if (entrant.camp && entrant.camp != verdict) disqualify(entrant.trial, Status::wrong, fault);
    }
  }

  // Nothing is compiling by now, so these timings are undisturbed.
  const Entrant* run_final(Rig& rig) {
    const bool default_is_right = entrants_.front().trial.status == Status::right;
    std::vector<Entrant*> finalists = contenders(kFinalists);
    // To overrule the default's output, at least two mappings must agree on another.
    if (finalists.empty() || (!default_is_right && jury_.members(*finalists[0]->camp) < 2)) return nullptr;
    std::erase_if(finalists, [](const Entrant* e) { return e->is_seeded; });
    auto place = finalists.begin();
    for (Entrant& entrant : entrants_) {
      if (entrant.is_seeded && entrant.trial.status == Status::right) place = finalists.insert(place, &entrant) + 1;
    }

    const auto plans = collect(finalists, [](const Entrant* e) -> const Plan* { return e->plan.get(); });
    const double left = options_.seconds - seconds_since(start_);
    const auto times = rig.race(plans, std::clamp(left, final_seconds_ / 2, final_seconds_));
    const Entrant* winner = finalists[0];
    for (size_t f = 0; f < finalists.size(); ++f) {
      Trial& trial = finalists[f]->trial;
      trial.seconds = quantile(times[f], 0.5);
      trial.is_finalist = true;
      std::vector<double> gains(times[f].size());
      std::transform(times[0].begin(), times[0].end(), times[f].begin(), gains.begin(), std::divides{});
      const bool may_win = !default_is_right || quantile(gains, 0.25) * kClearRatio > 1;
      if (may_win && trial.seconds < winner->trial.seconds) winner = finalists[f];
    }
    return winner;
  }

  Tuning result_for(const Trial& winner) const {
    const Trial& usual = entrants_.front().trial;
    return {.key = key_of(planning_form(problem_)),
            .device = device_->name(),
            .architecture = device_->spec().architecture,
            .example = manifest_text(problem_, ""),
            .mapping = winner.mapping,
            .batch = form_.batch[0].length,
            .seconds = winner.seconds,
            .default_seconds = usual.seconds > 0 ? usual.seconds : winner.seconds,
            .candidates = static_cast<int64_t>(jury_.members(*jury_.verdict())),
            .budget_seconds = options_.seconds,
            .measured_at = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())};
  }

  const Clock::time_point start_ = Clock::now();
  const bool reuses_kernels_ = cache::settings_from_environment().mode == cache::Mode::readwrite;
  const std::shared_ptr<Device>& device_;
  const Problem& problem_;
  const TuneOptions& options_;
  const Problem form_;
  Jury jury_;
  Novelty novelty_{form_, device_->spec()};
  double final_seconds_;
  double judge_seconds_ = 0;
  const size_t jobs_ = options_.jobs != 0 ? options_.jobs : default_jobs();
  CompileQueue queue_{jobs_};  // A candidate may have several kernels, and the better ranked must not wait for them.
  std::vector<Mapping> ranked_;
  size_t next_rank_ = 0;
  std::deque<Mapping> witnesses_;  // Those not called yet.
  bool needs_witness_ = false;
  std::exception_ptr shortage_;
  std::deque<Entrant> entrants_;  // Last, because destroying it waits for threads that read the rest.
};

}  // namespace

std::string_view name_of(Trial::Status status) {
  constexpr std::array<std::string_view, 3> kNames{"right", "wrong", "failed"};
  return kNames.at(static_cast<size_t>(status));
}

void check_budget(double seconds) {
  if (!std::isfinite(seconds) || seconds <= 0) reject("the time for measuring is {} s: give more than 0", seconds);
}

TuneReport tune(const std::shared_ptr<Device>& device, const Problem& problem, const TuneOptions& options) {
  check_budget(options.seconds);
  if (transform_count(problem) == 0) reject("a batch of 0 has nothing to measure: give the batch that you will run");
  if (cache::settings_from_environment().mode == cache::Mode::frozen) {
    fail(Fault::unavailable, "tuning compiles kernels, and the cache is frozen: set WINGBEAT_CACHE=readwrite");
  }
  return Contest(device, problem, options).run();
}

TuneReport tune_and_keep(const std::shared_ptr<Device>& device, const Problem& problem, TuneOptions options) {
  const cache::Store store = open_store();
  const ProblemKey key = key_of(planning_form(problem));
  std::vector<Tuning> earlier = *stored_tunings(store);
  std::erase_if(earlier, [&](const Tuning& tuning) { return tuning.key != key || tuning.device != device->name(); });
  for (const Tuning& tuning : earlier) options.incumbents.push_back(tuning.mapping);
  TuneReport report = tune(device, problem, options);
  // If an earlier tuning's winner was among the finalists, this result also stands for that tuning's budget.
  for (const Tuning& tuning : earlier) {
    const auto raced = [&](const Trial& trial) { return trial.is_finalist && trial.mapping == tuning.mapping; };
    if (std::none_of(report.trials.begin(), report.trials.end(), raced)) continue;
    report.result->budget_seconds = std::max(report.result->budget_seconds, tuning.budget_seconds);
  }
  try {
    if (report.result) keep_tuning(store, *report.result);
  } catch (const Error& error) {
    report.storing_fault = error.what();
    log_text(LogLevel::warning, report.storing_fault);
  }
  return report;
}

}  // namespace wingbeat::engine
