// How a pass's carried digits are shared out: index = column + columns * (tile + tiles * group).
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "engine/passes/outline.hpp"

namespace wingbeat::engine {

struct Share {
  Dim dim = kNoDim;
  int64_t extent = 1;  // As the pass counts it.
  int64_t columns = 1;
  int64_t tiles = 1;
  bool repeats = false;  // Its tiles all load the same values.
};

// Nearest in memory first, so that neighbouring blocks touch neighbouring memory.
struct Tiling {
  std::vector<Share> shares;
  Dim dealt = kNoDim;  // In a cluster, the digit that has a tile for each block.

  const Share* find(Dim dim) const;
  // How much of the dimension one tile covers.
  int64_t extent(const Graph& graph, Dim dim) const;
  int64_t columns() const;
  int64_t tiles() const;
};

// The order in which a pass's carried digits become columns. If the load's or the store's nearest digit is carried, it
// coalesces only with columns along that digit. When both need columns, each gets about the square root.
class ColumnOrder {
 public:
  ColumnOrder(const Graph& graph, const PassOutline& pass);

  // At most `columns`, and as near to it as whole digits allow. Leaves `tiles` at 1.
  Tiling take(int64_t columns) const;

  bool is_strided() const { return !first_.empty(); }
  // The digit that gets columns first.
  Dim leading() const { return is_strided() ? first_[0] : grid_[0].dim; }

 private:
  const Graph& graph_;
  std::vector<Share> grid_;
  std::vector<Dim> first_;
  std::vector<Dim> second_;
  bool is_second_optional_ = false;
};

// A cluster is like one large block: it takes columns along the digits that all its passes carry, as this pass would.
PassOutline as_one_pass(const LaunchOutline& launch);

// A pass of a cluster with those columns. Its other digits are whole, but for one that is dealt out among the blocks.
// Nothing if it has no such digit.
std::optional<Tiling> dealt_tiling(const Graph& graph, const PassOutline& pass, const Tiling& common, int blocks);

// What a mapping's options come to for each pass of a launch.
std::vector<Tiling> tilings_of(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                               const LaunchOptions& options);

// How many neighbouring elements a stage's threads move at once, if the mapping allows `most`. Only the stages that
// touch global memory have a vector, and only as long a one as leaves registers to work in. A stage that holds several
// fields has those as its vector.
int stage_vector(const Graph& graph, const PassOutline& pass, size_t stage, int most);

// The tensor cores need whole warps that are all in bounds: 16 columns each.
bool fills_tensor_tiles(const Graph& graph, const PassOutline& pass, const Tiling& tiling);

// If each group of a launch's first pass reads one stretch of memory with few gaps, and the stretches follow one
// another, the scalars from the start of one to that of the next. Otherwise 0.
int64_t group_stretch(const Graph& graph, const PassOutline& pass, const Tiling& tiling);

struct GroupDigit {
  Dim dim = kNoDim;
  int64_t span = 1;   // How much of the dimension one group covers.
  int64_t count = 1;  // The groups along it. For the batch, this is only the figure to plan for.
};

// How much of a dimension one group of these passes covers, or 0 if one of them does not carry it.
template <class Passes, class TilingOf>
int64_t group_span(const Graph& graph, Dim dim, const Passes& passes, TilingOf tiling_of) {
  int64_t span = 1;
  int64_t extent = 1;
  for (const auto& pass : passes) {
    const Share* const share = tiling_of(pass).find(dim);
    if (share == nullptr) return 0;
    span = std::lcm(span, share->columns);
    extent = share->extent;
  }
  return graph.is_argument(dim) ? span : std::min(span, extent);
}

// Groups are made of the digits that all of a launch's passes carry. Fills in each tiling's `tiles`, and returns the
// group's digits, the batch last.
std::vector<GroupDigit> form_groups(const Graph& graph, std::span<Tiling> tilings);

// How scale groups, the output elements that share a peak, fall into tiles.

// Where two reals are moved as one complex element, this pseudo-dimension picks the first (0) or the second (1).
inline constexpr Dim kPartDim = -2;

// Rewrites a sum of an array's dimensions in the stage's digits and kPartDim. A dimension behind a view stays as it is,
// since a view is not linear.
Sum traced(Sum sum, const Chain& chain, std::span<const Definition> definitions);

// An element's scale group is `ordinal` / `divisor`.
struct ScaleGroupNumbers {
  Sum ordinal;
  int64_t divisor = 1;
  int64_t count = 0;
};

// The steps of the pass's store if they need peaks, else null.
inline const EndSteps* measured_steps(const Graph& graph, const PassOutline& pass) {
  const EndSteps* const steps = graph.written_by(pass.end_stage - 1).steps();
  return steps != nullptr && steps->scale_group > 0 ? steps : nullptr;
}

// Numbers the scale groups within one tile, for a pass that has `measured_steps`. The ordinal is a `traced` sum.
// Nothing if a scale group spans two tiles.
std::optional<ScaleGroupNumbers> scale_groups_in_tile(const Graph& graph, const PassOutline& pass,
                                                      const Tiling& tiling);

}  // namespace wingbeat::engine
