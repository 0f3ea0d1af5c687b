// A descent over drafts, changing one choice at a time. Each draft is scored with its best launches.
#include "engine/search/search.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "engine/common/error.hpp"
#include "engine/common/team.hpp"
#include "engine/cost/prediction.hpp"
#include "engine/mapping/limits.hpp"

namespace wingbeat::engine {
namespace {

constexpr size_t kMostThreads = 12;
constexpr size_t kQuickBreadth = 2;
constexpr size_t kWideBreadth = 4;
constexpr double kShortJobSeconds = 50e-6;
constexpr std::array<int64_t, 7> kRadixCaps{32, 16, 24, 12, 8, 4, 48};
constexpr std::array<int64_t, 3> kFieldRadixCaps{32, 16, 8};

struct AxisDraft {
  size_t factoring = 0;
  int64_t cap = 32;
  bool shares_pass = false;  // With the axis before it.
  int64_t low_radix = 1;
  int64_t end_radix = 1;    // A short stage split off at a bit-reversed side, or 1.
  int64_t dealt_radix = 1;  // The last stage before the axis's first cut, or 1 for any.

  bool operator==(const AxisDraft&) const = default;
};

struct Draft {
  std::vector<AxisDraft> axes;  // In the formula's forward order.
  bool copies_first = false;
  bool copies_last = false;
  bool isolates_end = false;
  Arithmetic arithmetic = Arithmetic::unspecified;
};

bool has_rader(const Formula& formula) {
  return std::any_of(formula.begin(), formula.end(),
                     [](const Node& node) { return node.kind == Node::Kind::rader || has_rader(node.inner); });
}

struct Trial {
  Scored best;
  std::vector<Scored> seen;  // In a wide search.
};

// By their formula's and arithmetic's text.
using Trials = std::map<std::string, Trial>;

class Search {
 public:
  Search(const SearchSpace& space, const Machine& machine, bool is_wide, Team& team, Trials& trials)
      : space_(space), machine_(machine), is_wide_(is_wide), team_(team), trials_(trials) {
    if (is_in_field()) draft_.arithmetic = space.arithmetics.front();
    // At a bit-reversed side the unit lies along the fastest digit, so its accesses coalesce only by way of a copy.
    draft_.copies_first = space.reverses_signal;
    draft_.copies_last = space.reverses_bins;
    draft_.axes.resize(space.axes.size(), {.cap = space.word == Scalar::u256  ? 8
                                                  : bytes_of(space.word) >= 8 ? 16
                                                                              : 32});
    if (space.has_low_stage) draft_.axes[0].low_radix = 32;
    const bool has_factorings =
        std::ranges::none_of(space.axes, [](const Factorings& axis) { return axis.all.empty(); });
    if (has_factorings) settle();
    if (has_factorings && space.may_isolate_end && best_.seconds >= kMisfitSeconds) {
      draft_.isolates_end = true;
      settle();
    }
    if (best_.seconds >= kMisfitSeconds)
      reject("no mapping of this problem fits sm_{}", machine.card.spec.architecture);
  }

  const Scored& best() const { return best_; }

  // By modelled time, except that those with a copy that gains the model nothing come last. They seldom win.
  std::vector<const Scored*> ranked() && {
    for (auto* const list : {&seen_, &unlikely_}) std::ranges::stable_sort(*list, {}, &Scored::seconds);
    seen_.insert(seen_.end(), unlikely_.begin(), unlikely_.end());
    return std::move(seen_);
  }

 private:
  bool is_in_field() const { return !space_.arithmetics.empty(); }

  // A low stage at the end of a pass needs a copy after it, so the two are changed together.
  void vary_low_stage() {
    for (const int64_t radix : {32, 16, 64, 8, 1}) {
      for (const bool copies_last : {false, true}) {
        attempt([&](Draft& draft) {
          draft.axes[0].low_radix = radix;
          draft.copies_last = copies_last;
        });
      }
    }
  }

  // A reversed side needs no copy if its unit is as short as one access.
  void vary_reversed_end() {
    const int64_t radix = space_.widest_access;
    if (space_.reverses_signal == space_.reverses_bins || radix < 2) return;
    for (size_t factoring = 0; factoring < space_.axes[0].balanced; ++factoring) {
      for (const int64_t cap : kFieldRadixCaps) {
        attempt([&](Draft& draft) {
          draft.axes[0] = {.factoring = factoring, .cap = cap, .end_radix = radix};
          (space_.reverses_signal ? draft.copies_first : draft.copies_last) = false;
        });
      }
    }
  }

  void try_factoring(size_t a, size_t factoring) {
    const auto with_factoring = [&](auto change) {
      return attempt([&](Draft& draft) {
        draft.axes[a].factoring = factoring;
        draft.axes[a].shares_pass = factoring >= space_.axes[a].balanced;
        change(draft);
      });
    };
    const bool fits = with_factoring([](Draft&) {});
    with_factoring([&](Draft& draft) { draft.axes[a].shares_pass = a > 0; });
    // A line that nearly fills a block fits only if its stages divide evenly among the threads, so try every cap.
    if (!fits && space_.axes.size() == 1 && cuts_of(space_.axes[a].all[factoring]).empty()) {
      for (const int64_t cap : kRadixCaps) with_factoring([&](Draft& draft) { draft.axes[a].cap = cap; });
    }
    // A real unit holds half as much as a complex one.
    if (space_.axes[a].all[factoring][0].kind == Node::Kind::half && cuts_of(space_.axes[a].all[factoring]).empty())
      with_factoring([&](Draft& draft) { draft.axes[a].cap = bytes_of(space_.word) >= 8 ? 32 : kMaxRadix; });
    // In a field the radices decide how many products there are, so each factoring deserves its own.
    if (is_wide_ && is_in_field() && space_.word != Scalar::u256) {
      for (const int64_t cap : kFieldRadixCaps) with_factoring([&](Draft& draft) { draft.axes[a].cap = cap; });
    }
    // Rader's permutations are too scattered for global memory, so try copying through shared memory at both ends.
    // twin(...) has a copy of its own.
    if (!has_rader(space_.axes[a].all[factoring]) || space_.axes[a].all[factoring][0].kind == Node::Kind::twin) return;
    with_factoring([](Draft& draft) { draft.copies_first = draft.copies_last = true; });
  }

  // Where the last unit before a cluster's hand-over has a value for each block, whole warps send to one block.
  void vary_dealt_radix(size_t a) {
    const Factorings& axis = space_.axes[a];
    if (machine_.card.spec.largest_cluster == 1 || space_.axes.size() > 1 || space_.has_low_stage ||
        space_.runs_backwards || is_in_field()) {
      return;
    }
    for (size_t factoring = 0; factoring < axis.balanced; ++factoring) {
      if (axis.all[factoring].size() != 2 || axis.all[factoring][0].kind != Node::Kind::radix) continue;
      for (const int64_t radix :
           cluster_sizes_dividing(axis.all[factoring][0].size, machine_.card.spec.largest_cluster)) {
        attempt([&](Draft& draft) {
          draft.axes[a] = {.factoring = factoring, .cap = draft.axes[a].cap, .dealt_radix = radix};
        });
      }
    }
  }

  void vary_cap(size_t a) {
    for (const int64_t cap : kRadixCaps) {
      // Tiny radices help only by giving more threads work, and a long job already has enough.
      if (cap > 4 || space_.word == Scalar::u256 || best_.seconds < kShortJobSeconds)
        attempt([&](Draft& draft) { draft.axes[a].cap = cap; });
    }
  }

  void vary_copies() {
    for (const int ends : {3, 1, 2}) {
      attempt([&](Draft& draft) {
        draft.copies_first ^= (ends & 1) != 0;
        draft.copies_last ^= (ends & 2) != 0;
      });
    }
  }

  void settle() {
    for (int sweep = 0; sweep < 3; ++sweep) {
      const double before = best_.seconds;
      descend();
      if (best_.seconds >= before) break;
    }
  }

  void descend() {
    for (size_t a = 0; a < space_.axes.size(); ++a) {
      take_step([&] {
        for (size_t factoring = 0; factoring < space_.axes[a].all.size(); ++factoring) try_factoring(a, factoring);
        vary_dealt_radix(a);
      });
      take_step([&] { vary_cap(a); }, a + 1 == space_.axes.size());
    }
    if (space_.has_low_stage) take_step([&] { vary_low_stage(); });
    take_step([&] { vary_reversed_end(); });
    take_step([&] {
      for (const Arithmetic arithmetic : space_.arithmetics)
        attempt([&](Draft& draft) { draft.arithmetic = arithmetic; });
    });
    take_step([&] { vary_copies(); });
    if (space_.may_isolate_end) attempt([](Draft& draft) { draft.isolates_end = !draft.isolates_end; });
  }

  // The step is rehearsed to learn which drafts it will try, and the team scores those side by side. The step itself
  // then finds most of them ready, so the result is the same on any number of cores.
  void take_step(const std::function<void()>& step, bool foresees_copies = false) {
    if (!team_.is_alone()) {
      foreseen_.emplace();
      step();
      if (foresees_copies) vary_copies();
      const std::vector<std::pair<std::string, Draft>> drafts(foreseen_->begin(), foreseen_->end());
      foreseen_.reset();
      std::vector<std::optional<Trial>> results(drafts.size());
      team_.for_each(drafts.size(), [&](size_t i) { rejection_of([&] { results[i] = trial_of(drafts[i].second); }); });
      for (size_t i = 0; i < drafts.size(); ++i) {
        if (results[i]) trials_.emplace(drafts[i].first, std::move(*results[i]));
      }
    }
    step();
  }

  Trial trial_of(const Draft& draft) const {
    Trial trial;
    trial.best = best_joining(space_, formula_of(draft), draft.arithmetic, machine_, is_wide_ ? &trial.seen : nullptr);
    return trial;
  }

  // Keeps the change if it is quicker. Returns false if it was newly found not to fit.
  template <class Change>
  bool attempt(Change change) {
    Draft draft = draft_;
    change(draft);
    const std::string text = to_text(formula_of(draft)).append(name_of(draft.arithmetic));
    if (foreseen_ && !trials_.contains(text)) foreseen_->emplace(text, draft);
    if (foreseen_ || !tried_.insert(text).second) return true;
    if (!trials_.contains(text)) trials_.emplace(text, trial_of(draft));
    const Trial& trial = trials_.at(text);
    const bool adds_idle_copy =
        trial.best.seconds >= best_.seconds &&
        ((draft.copies_first && !draft_.copies_first) || (draft.copies_last && !draft_.copies_last)) &&
        draft.axes == draft_.axes;
    for (const Scored& scored : trial.seen) (adds_idle_copy ? unlikely_ : seen_).push_back(&scored);
    if (trial.best.seconds < best_.seconds) {
      best_ = trial.best;
      draft_ = std::move(draft);
    }
    return trial.best.seconds < kMisfitSeconds;
  }

  Formula formula_of(const Draft& draft) const {
    Formula formula;
    for (size_t a = 0; a < space_.axes.size(); ++a) {
      const AxisDraft& axis = draft.axes[a];
      Formula factoring = with_low_radix(space_.axes[a].all[axis.factoring], axis.low_radix);
      if (axis.end_radix > 1) factoring = with_end_radix(factoring, axis.end_radix, space_.reverses_signal);
      factoring = with_radix_before_cut(std::move(factoring), axis.dealt_radix);
      formula.push_back(
          {Node::Kind::axis, 0,
           space_.has_final_radices ? space_.axes[a].all[axis.factoring] : with_radices(factoring, axis.cap),
           a == 0 || axis.shares_pass ? Boundary::shared : Boundary::memory});
    }
    // Outside the brackets a copy needs whole lines in its tile.
    Formula& copied = is_in_field() && !cuts_of(formula).empty() ? formula[0].inner : formula;
    if (draft.copies_first) copied.insert(copied.begin(), {Node::Kind::copy});
    if (draft.copies_last && space_.may_copy_last) copied.push_back({Node::Kind::copy});
    if (draft.isolates_end && space_.runs_backwards) {
      formula[0].before = Boundary::memory;
      formula.insert(formula.begin(), {Node::Kind::copy});
    } else if (draft.isolates_end) {
      formula.push_back({Node::Kind::copy, 0, {}, Boundary::memory});
    }
    return space_.is_mirrored ? Formula{{Node::Kind::mirror, 0, std::move(formula)}} : formula;
  }

  const SearchSpace& space_;
  const Machine& machine_;
  bool is_wide_;
  Team& team_;
  Trials& trials_;
  Draft draft_;
  Scored best_;
  std::set<std::string> tried_;
  std::vector<const Scored*> seen_;
  std::vector<const Scored*> unlikely_;
  std::optional<std::map<std::string, Draft>> foreseen_;  // While a step is only rehearsed.
};

// Infinite if the mapping does not lower, which the search cannot always foresee. That must not fail the whole plan.
Scored calibrated(const SearchSpace& space, const Scored& scored, const Machine& machine) {
  Scored result{HUGE_VAL, scored.mapping};
  rejection_of([&] {
    Graph graph = space.graph(scored.mapping.formula, scored.mapping.arithmetic);
    const Schedule schedule = lower(graph, scored.mapping, machine.card.spec);
    result.mapping = with_whole_tables(scored.mapping, graph);
    const Prediction prediction(std::move(graph), scored.mapping);
    result.seconds = scored.seconds * (prediction.seconds(machine, schedule) / prediction.modelled_seconds(machine));
  });
  return result;
}

// The quick search's favourite, and then the wide one's by modelled time, up to `most` in all. The quick one leads
// because it is the default wherever there is no calibration.
std::vector<Scored> favourites(const SpaceOfBreadth& space, const Machine& machine, size_t most) {
  Team team(kMostThreads);
  std::array<SearchSpace, 2> spaces;
  team.for_each(spaces.size(), [&](size_t i) { spaces.at(i) = space(i == 0 ? kWideBreadth : kQuickBreadth); });
  const auto& [wide, quick] = spaces;
  Trials trials;
  Trials own_trials;
  const std::vector<const Scored*> seen = Search(wide, machine, true, team, trials).ranked();
  // Only in a prime field does a wide search score a draft differently.
  std::vector<Scored> ranked{
      Search(quick, machine, false, team, wide.arithmetics.empty() ? trials : own_trials).best()};
  std::set<std::string> texts{to_text(ranked[0].mapping)};
  for (const Scored* const scored : seen) {
    if (ranked.size() == most) break;
    if (scored->seconds < kMisfitSeconds && texts.insert(to_text(scored->mapping)).second) ranked.push_back(*scored);
  }
  if (!machine.is_calibrated) return ranked;

  // The calibration has seen only mappings that the model likes, so it is trusted with no others.
  const std::span<Scored> shortlist = std::span(ranked).first(std::min(ranked.size(), kShortlist));
  team.for_each(shortlist.size(), [&](size_t i) { shortlist[i] = calibrated(spaces[0], shortlist[i], machine); });
  std::ranges::stable_sort(shortlist, {}, &Scored::seconds);
  const auto is_misfit = [](const Scored& scored) { return std::isinf(scored.seconds); };
  ranked.erase(std::remove_if(ranked.begin() + 1, ranked.end(), is_misfit), ranked.end());
  return ranked;
}

}  // namespace

Mapping best_mapping(const SpaceOfBreadth& space, const Machine& machine) {
  if (machine.is_calibrated) return favourites(space, machine, kShortlist)[0].mapping;
  Team team(kMostThreads);
  Trials trials;
  return Search(space(kQuickBreadth), machine, false, team, trials).best().mapping;
}

std::vector<Mapping> ranked_mappings(const SpaceOfBreadth& space, const Machine& machine) {
  return collect(favourites(space, machine, SIZE_MAX), &Scored::mapping);
}

}  // namespace wingbeat::engine
