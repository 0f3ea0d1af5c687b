// Which of a formula's cuts become hand-overs through L2, and the best options for the launches that result.

#include <algorithm>
#include <map>
#include <utility>

#include "engine/mapping/limits.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

constexpr size_t kMaxJoinedPasses = 3;
constexpr size_t kChoicesSeen = 4;

// Collects the formula's cuts. Each can be a hand-over through L2 or a new launch.
void collect_cuts(Formula& formula, std::vector<Boundary*>& cuts) {
  for (Node& node : formula) {
    if (&node != &formula.front() && node.before != Boundary::shared) cuts.push_back(&node.before);
    collect_cuts(node.inner, cuts);
  }
}

// A FIFO pads its rows, which may repay its cost.
bool has_misaligned_rows(const Home& home) {
  return home.space != Space::fifo && std::any_of(home.strides.begin(), home.strides.end(), [&](const Term& term) {
           return std::abs(term.weight) > 2 && term.weight * bytes_of(home.scalar) % 32 != 0;
         });
}

// One formula, with its passes grouped into launches in the best way.
class Joiner {
 public:
  Joiner(const SearchSpace& space, Formula forward, Arithmetic arithmetic, const Machine& machine, size_t keep)
      : space_(space),
        machine_(machine),
        keep_(keep),
        arithmetic_(arithmetic),
        forward_(std::move(forward)),
        graph_(space.graph(directed(), arithmetic)),
        outline_(make_outline(graph_)) {}

  // Every mapping that was scored is added to `seen`, if that is given.
  Scored best(std::vector<Scored>* seen) {
    std::vector<Boundary*> cuts;
    collect_cuts(forward_, cuts);
    Scored best = score(seen);
    while (best.seconds < kMisfitSeconds) {
      Boundary* joined = nullptr;
      for (Boundary* const cut : cuts) {
        if (*cut == Boundary::l2) continue;
        *cut = Boundary::l2;
        Scored trial = score(seen);
        *cut = Boundary::memory;
        if (trial.seconds >= best.seconds) continue;
        best = std::move(trial);
        joined = cut;
      }
      if (joined == nullptr) break;
      *joined = Boundary::l2;
    }
    return best;
  }

 private:
  Formula directed() const { return space_.runs_backwards ? reversed(forward_) : forward_; }

  Scored score(std::vector<Scored>* seen) {
    Scored best = assemble(0);
    for (size_t rank = 0; seen != nullptr && rank < keep_; ++rank) seen->push_back(assemble(rank));
    return best;
  }

  // The mapping in which each launch takes its choice of this rank, or its last choice if it has fewer.
  Scored assemble(size_t rank) {
    Scored scored{0, {.formula = directed(), .arithmetic = arithmetic_}};
    std::vector<Boundary> cuts = cuts_of(scored.mapping.formula);
    cuts.push_back(Boundary::memory);
    size_t first = 0;
    for (size_t end = 1; end <= cuts.size(); ++end) {
      if (cuts[end - 1] != Boundary::memory) continue;
      const std::vector<LaunchChoice>& choices = launches(first, end);
      if (choices.empty()) {
        scored.seconds += kMisfitSeconds;
        first = end;
        continue;
      }
      const LaunchChoice& choice = choices[std::min(rank, choices.size() - 1)];
      scored.seconds += choice.seconds;
      scored.mapping.passes.insert(scored.mapping.passes.end(), choice.passes.begin(), choice.passes.end());
      scored.mapping.launches.push_back(choice.options);
      first = end;
    }
    if (scored.mapping.launches.size() > kMaxLaunches) return {};
    // A plan that needs scratch as large as its data must be clearly quicker than one that needs only a FIFO.
    const int64_t scratch = outline_.scratch_scalars[0] * bytes_of(graph_.ring.compute) * graph_.extent(kBatchDim);
    if (scored.mapping.launches.size() > 1 && scratch > kMaxFifoBytes) scored.seconds *= 1.12;
    return scored;
  }

  const std::vector<LaunchChoice>& launches(size_t first, size_t end) {
    const auto [found, is_new] = launches_.try_emplace({first, end});
    if (!is_new || end - first > kMaxJoinedPasses) return found->second;
    if (end - first == 1) return found->second = best_launches(graph_, outline_.launches[first], machine_, keep_);

    Graph joined = graph_;
    for (size_t p = first + 1; p < end; ++p)
      joined.stages[outline_.launches[p].passes[0].first_stage].before = Boundary::l2;
    std::vector<LaunchOptions> options(outline_.launches.size());
    for (const int fifo : {0, 1}) {
      options[first].fifo = fifo;
      const Outline outline = make_outline(joined, options);
      for (LaunchChoice& choice : best_launches(joined, outline.launches[first], machine_, keep_)) {
        choice.options.fifo = fifo;
        found->second.push_back(std::move(choice));
      }
      if (!has_misaligned_rows(outline.launches[first].passes.back().source)) break;
    }
    std::ranges::stable_sort(found->second, {}, &LaunchChoice::seconds);
    return found->second;
  }

  const SearchSpace& space_;
  const Machine& machine_;
  size_t keep_;
  Arithmetic arithmetic_;
  Formula forward_;
  Graph graph_;
  Outline outline_;
  std::map<std::pair<size_t, size_t>, std::vector<LaunchChoice>> launches_;
};

}  // namespace

Scored best_joining(const SearchSpace& space, Formula forward, Arithmetic arithmetic, const Machine& machine,
                    std::vector<Scored>* seen) {
  return Joiner(space, std::move(forward), arithmetic, machine, seen != nullptr ? kChoicesSeen : 1).best(seen);
}

}  // namespace wingbeat::engine
