// The hand-over through a cluster's shared memory, which codelets/cluster.hpp runs.
#include "engine/schedule/lowering.hpp"

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

// Added to the dealt dimension's stride, so that the upper half of an offset counts columns and so names the receiver.
constexpr int64_t kDealtStep = int64_t{1} << 32;

// A receiver waits for a fixed count of bytes, so a last group's overhang is sent too. Only the dealt digit is bounded.
std::vector<Bound> inbox_bounds(const PassContext& context, const StageLayout& layout) {
  std::vector<Bound> bounds = layout.bounds(Scope::tile);
  const Dim dealt = context.tiling.dealt;
  if (layout.extent_in_grid(dealt) > context.graph.extent(dealt))
    bounds.push_back({layout.index({{dealt, 1}}, Scope::group), context.graph.extent(dealt)});
  return bounds;
}

}  // namespace

void check_cluster(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                   const LaunchOptions& options, const DeviceSpec& spec) {
  if (!launch.is_clustered()) {
    if (options.cluster != 1) reject("cluster={} needs passes that ^ joins", options.cluster);
    return;
  }
  if (options.cluster < 2 || options.cluster > std::min(spec.largest_cluster, options.threads))
    reject("^ needs cluster= from 2 to {}, and at least as many threads", spec.largest_cluster);
  if (options.fifo != 0 || options.lag != LaunchOptions{}.lag) reject("ring= and lag= are for +, not ^");
  for (size_t p = 1; p < launch.passes.size(); ++p) {
    if (graph.stages[launch.passes[p].first_stage].before != Boundary::cluster)
      reject("one launch cannot have both + and ^");
    if (passes[p].columns != passes[0].columns) reject("the passes that ^ joins need the same columns=");
    if (const std::string_view why = why_unsendable(graph, launch.passes[p - 1]); !why.empty()) reject("{}", why);
  }
}

Access inbox_load(const PassContext& context, const StageLayout& layout, const Chain& chain, bool is_complex) {
  Access access = layout.access(chain, is_complex, context.graph.ring.compute, Scope::tile);
  access.buffer = Buffer::inbox;
  access.bounds = inbox_bounds(context, layout);
  return access;
}

Access inbox_store(const PassContext& context, const StageLayout& layout, std::span<const Definition> definitions,
                   bool is_complex) {
  const Share& dealt = *context.next_tiling->find(context.next_tiling->dealt);
  Sum strides = context.pass.target.strides;
  Term& marked = *std::ranges::find(strides, dealt.dim, &Term::dim);
  Dealing dealing{.columns = dealt.columns, .block_scalars = dealt.columns * marked.weight};
  marked.weight += kDealtStep;
  Chain chain = resolve(strides, definitions);
  Sum column;
  for (Term& term : chain.offset) {
    column.push_back({term.dim, term.weight / kDealtStep});
    term.weight %= kDealtStep;
  }
  dealing.column = layout.index(column, Scope::group);

  Access access = layout.access(chain, is_complex, context.graph.ring.compute, Scope::group);
  // No access may straddle two inboxes, or lose its alignment in a later one.
  if (dealing.block_scalars % access.parts != 0) access.gap = chain.pair_gap;
  while (access.width > 1 && dealing.block_scalars % (int64_t{access.width} * access.parts) != 0) access.width /= 2;
  const bool views_deal = chain.pair_gap >= kDealtStep ||
                          std::ranges::any_of(chain.links, [](const Link& link) { return link.stride >= kDealtStep; });
  if (std::optional<Index> rank = views_deal ? std::nullopt : divided(dealing.column, dealing.columns))
    dealing = {std::move(*rank), 1, dealing.block_scalars};
  access.buffer = Buffer::inbox;
  access.bounds = inbox_bounds(context, layout);
  access.dealing = std::move(dealing);
  return access;
}

int64_t place_inbox(const Graph& graph, const LaunchOutline& outline, std::span<const Tiling> tilings, int64_t byte,
                    LaunchPlan& launch) {
  const int scalar_bytes = bytes_of(graph.ring.compute);
  int64_t most = 0;
  for (size_t p = 1; p < outline.passes.size(); ++p) {
    const Array& array = graph.read_by(outline.passes[p].first_stage);
    int64_t bytes = int64_t{scalar_bytes} * (array.is_complex ? 2 : 1);
    for (const Dim dim : array.dims) bytes *= tilings[p].extent(graph, dim);
    const int64_t columns = tilings[p].extent(graph, tilings[p].dealt);
    launch.passes[p].inbox = {graph.extent(tilings[p].dealt), columns, bytes / columns};
    for (const Term& term : outline.passes[p].source.strides)
      most = std::max(most, term.weight * tilings[p].extent(graph, term.dim) * scalar_bytes);
  }
  const int64_t start = round_up(byte, kLineBytes);
  const int64_t gate_byte = start + round_up(most, kTicketBytes);
  for_each_access(launch, [&](Access& access) {
    if (access.buffer == Buffer::inbox) access.start = start / scalar_bytes;
    if (access.dealing) access.dealing->gate_byte = gate_byte;
  });
  return gate_byte;
}

}  // namespace wingbeat::engine
