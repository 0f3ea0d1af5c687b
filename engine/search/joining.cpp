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
    Scored best = join_greedily(cuts, seen);
    // Joining the middle two of four passes may gain the most at first, but rules out two launches of two.
    if (cuts.size() != 3 || *cuts[1] == Boundary::memory) return best;
    for (Boundary* const cut : cuts) *cut = Boundary::memory;
    Scored in_pairs = join_greedily({cuts[0], cuts[2]}, seen);
    return in_pairs.seconds < best.seconds ? in_pairs : best;
  }

 private:
  Scored join_greedily(const std::vector<Boundary*>& cuts, std::vector<Scored>* seen) {
    Scored best = score(seen);
    while (best.seconds < kMisfitSeconds) {
      std::pair<Boundary*, Boundary> joined{};
      for (Boundary* const cut : cuts) {
        if (*cut != Boundary::memory) continue;
        for (const Boundary way : {Boundary::l2, Boundary::cluster}) {
          if (way == Boundary::cluster && machine_.card.spec.largest_cluster == 1) continue;
          *cut = way;
          Scored trial = score(seen);
          *cut = Boundary::memory;
          if (trial.seconds >= best.seconds) continue;
          best = std::move(trial);
          joined = {cut, way};
        }
      }
      if (joined.first == nullptr) break;
      *joined.first = joined.second;
    }
    return best;
  }

  Formula directed() const { return space_.runs_backwards ? reversed(forward_) : forward_; }

  // Smaller data stays in L2 by itself, and of larger data too little does to matter.
  bool nearly_fits_l2() const {
    const Array& input = graph_.arrays[graph_.input];
    double bytes = bytes_of(graph_.ring.compute) * (input.is_complex ? 2 : 1);
    for (const Dim dim : input.dims) bytes *= double(graph_.extent(dim));
    const double share = bytes / double(machine_.card.spec.l2_bytes);
    return share > 0.4 && share < 3;
  }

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
      const std::vector<LaunchChoice>& choices = launches(first, std::span(cuts).subspan(first, end - first - 1));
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
    scored.mapping.keep = scored.mapping.launches.size() > 1 && nearly_fits_l2() ? 1 : 0;
    // A plan that needs scratch as large as its data must be clearly quicker than one that needs only a FIFO.
    const int64_t scratch = outline_.scratch_scalars[0] * bytes_of(graph_.ring.compute) * graph_.extent(kBatchDim);
    if (scored.mapping.launches.size() > 1 && scratch > kMaxFifoBytes) scored.seconds *= 1.12;
    return scored;
  }

  // The launch that starts with this pass and has these cuts.
  const std::vector<LaunchChoice>& launches(size_t first, std::span<const Boundary> cuts) {
    const auto [found, is_new] = launches_.try_emplace({first, {cuts.begin(), cuts.end()}});
    if (!is_new || cuts.size() >= kMaxJoinedPasses) return found->second;
    if (cuts.empty()) return found->second = best_launches(graph_, outline_.launches[first], machine_, keep_);
    if (cuts.front() != cuts.back()) return found->second;

    Graph joined = graph_;
    for (size_t c = 0; c < cuts.size(); ++c)
      joined.stages[outline_.launches[first + c + 1].passes[0].first_stage].before = cuts[c];
    if (cuts[0] == Boundary::cluster)
      return found->second = best_launches(joined, make_outline(joined).launches[first], machine_, keep_);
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
  std::map<std::pair<size_t, std::vector<Boundary>>, std::vector<LaunchChoice>> launches_;
};

}  // namespace

Mapping without_clusters(Mapping mapping, const Graph& graph) {
  size_t pass = 0;
  auto options = mapping.launches.begin();
  for (const LaunchOutline& launch : make_outline(graph, mapping.launches).launches) {
    const std::span passes = std::span(mapping.passes).subspan(pass, launch.passes.size());
    if (launch.is_clustered()) {
      // A plain tile takes the nearest digits first, so it can have a cluster's own columns only if they are those.
      const ColumnOrder order(graph, as_one_pass(launch));
      const int64_t dropped = order.is_strided() ? 1 : order.take(passes[0].columns).columns();
      const std::vector<Tiling> tilings = tilings_of(graph, launch, passes, *options);
      for (size_t p = 0; p < passes.size(); ++p) passes[p].columns = static_cast<int>(tilings[p].columns() / dropped);
      *options = {.threads = options->threads, .blocks = options->blocks};
    }
    pass += passes.size();
    ++options;
  }
  std::vector<Boundary*> cuts;
  collect_cuts(mapping.formula, cuts);
  for (Boundary* const cut : cuts) *cut = *cut == Boundary::cluster ? Boundary::l2 : *cut;
  return mapping;
}

Scored best_joining(const SearchSpace& space, Formula forward, Arithmetic arithmetic, const Machine& machine,
                    std::vector<Scored>* seen) {
  return Joiner(space, std::move(forward), arithmetic, machine, seen != nullptr ? kChoicesSeen : 1).best(seen);
}

}  // namespace wingbeat::engine
