#include "engine/passes/tiling.hpp"

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

// Picks the digit to divide among a cluster's blocks. The slowest one that is long enough is best, since each block
// then keeps contiguous runs of the others. A pass that reads an inbox must pick one of the inbox's own dimensions.
Share* share_to_deal(const Graph& graph, const PassOutline& pass, const Tiling& common, int blocks, Tiling& tiling) {
  const std::vector<Dim>& inbox_dims = graph.read_by(pass.first_stage).dims;
  Share* best = nullptr;
  for (Share& share : tiling.shares) {
    if (common.find(share.dim) != nullptr) continue;
    if (pass.source.space == Space::inbox && std::ranges::count(inbox_dims, share.dim) == 0) continue;
    if (best == nullptr || share.columns >= std::min<int64_t>(best->columns, blocks)) best = &share;
  }
  return best;
}

}  // namespace

PassOutline as_one_pass(const LaunchOutline& launch) {
  PassOutline whole = launch.passes.front();
  whole.end_stage = launch.passes.back().end_stage;
  whole.target = launch.passes.back().target;
  whole.write = launch.passes.back().write;
  for (const PassOutline& pass : launch.passes) std::erase_if(whole.carried, [&](Dim d) { return !pass.carries(d); });
  return whole;
}

std::optional<Tiling> dealt_tiling(const Graph& graph, const PassOutline& pass, const Tiling& common, int blocks) {
  Tiling tiling;
  for (const Dim dim : pass.read.by_distance(pass.carried)) {
    const Share* const share = common.find(dim);
    tiling.shares.push_back(share != nullptr ? *share : Share{dim, graph.extent(dim), graph.extent(dim)});
  }
  Share* const dealt = share_to_deal(graph, pass, common, blocks, tiling);
  if (dealt == nullptr) return std::nullopt;
  dealt->columns = ceil_div(dealt->extent, blocks);
  dealt->tiles = blocks;
  tiling.dealt = dealt->dim;
  return tiling;
}

std::vector<Tiling> tilings_of(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                               const LaunchOptions& options) {
  std::vector<Tiling> tilings;
  if (!launch.is_clustered()) {
    for (const PassOutline& pass : launch.passes)
      tilings.push_back(ColumnOrder(graph, pass).take(passes[tilings.size()].columns));
    return tilings;
  }
  const Tiling common = ColumnOrder(graph, as_one_pass(launch)).take(passes[0].columns);
  for (const PassOutline& pass : launch.passes) {
    std::optional<Tiling> tiling = dealt_tiling(graph, pass, common, options.cluster);
    if (!tiling) reject("a pass beside ^ has no lines to share out among the cluster's blocks: use + or *");
    tilings.push_back(std::move(*tiling));
  }
  return tilings;
}

}  // namespace wingbeat::engine
