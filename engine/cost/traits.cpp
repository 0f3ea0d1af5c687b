#include "engine/cost/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cost/occupancy.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/passes/stage_layout.hpp"

namespace wingbeat::engine {
namespace {

void keep_most(double& trait, double value) { trait = std::max(trait, value); }

// Zero stands for no value yet.
void keep_least(double& trait, double value) { trait = trait == 0 ? value : std::min(trait, value); }

// No timings have Mersenne's product, which is most like Shoup's.
Arithmetic as_calibrated(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::mersenne ? Arithmetic::shoup : arithmetic;
}

// The pages of address translation that one side of a tile touches.
double pages_touched(const Graph& graph, const TiledPass& pass, const Stage& stage, const Chain& chain, Scalar scalar) {
  constexpr double kPageBytes = 2 << 20;
  double pages = 1;
  for (const Dim digit : stage.digits) {
    if (chain.reach(digit).repeats()) continue;
    const auto extent = double(pass.tiling.extent(graph, digit));
    pages *= std::clamp(extent * chain.reach(digit).distance * bytes_of(scalar) / kPageBytes, 1.0, extent);
  }
  return pages;
}

void add_stages(const Graph& graph, const TiledPass& pass, int threads, Traits& traits) {
  const PassOutline& outline = pass.workload->pass();
  for (size_t s = outline.first_stage; s < outline.end_stage; ++s) {
    const Stage& stage = graph.stages[s];
    const StageWork& work = pass.workload->stages()[s - outline.first_stage];
    const int64_t items = work.items_in(pass.columns);
    traits.busy_threads += double(items) / double(round_up(items, threads));
    traits.copies += stage.unit == kNoDim ? 1 : 0;
    if (stage.unit != kNoDim) {
      if (traits.first_radix == 0) traits.first_radix = work.radix;
      traits.last_radix = work.radix;
      keep_most(traits.largest_radix, work.radix);
      keep_least(traits.smallest_radix, work.radix);
      keep_most(traits.largest_prime, double(largest_prime_factor(work.radix)));
      keep_most(traits.vector, work.vector);
    }
    keep_most(traits.has_product, stage.quad != kNoDim ? 2 : stage.pinned.empty() ? 0 : 1);
    keep_most(traits.is_complex, stage.is_complex ? 1 : 0);
    for (const auto* const side : {&stage.read().definitions, &stage.write().definitions}) {
      traits.views += double(std::count_if(side->begin(), side->end(), [](const Definition& d) { return d.view; }));
    }
  }
}

void add_traffic(const Graph& graph, const TiledPass& pass, Traits& traits) {
  const PassOutline& outline = pass.workload->pass();
  for (const Traffic& side : {pass.read, pass.write}) {
    keep_least(traits.shortest_run, side.run_bytes);
    keep_most(traits.sector_waste, side.sectors * kSectorBytes / side.bytes);
    keep_most(traits.lines_per_sector, side.lines / side.sectors);
  }
  keep_most(traits.partial_sectors, pass.write.partial_sectors / pass.write.sectors);
  keep_most(traits.pages,
            pages_touched(graph, pass, graph.stages[outline.first_stage], outline.read, outline.source.scalar));
  keep_most(traits.pages,
            pages_touched(graph, pass, graph.stages[outline.end_stage - 1], outline.write, outline.target.scalar));
  if (outline.target.space == Space::inbox)
    keep_most(traits.sent_waste, pass.write.sectors * kSectorBytes / pass.write.bytes);
  keep_most(traits.has_fifo, outline.target.space == Space::fifo ? 1 : 0);
  keep_least(traits.tile_bytes, pass.read.bytes);
  keep_least(traits.filled_share, pass.filled / pass.tiles);
}

// The degree of bank conflict in the first warp's access. 1 means none.
double conflicts(const Access& access, const Layout& layout) {
  if (access.buffer != Buffer::shared || !access.links.empty()) return 1;
  const int scalar_bytes = bytes_of(access.scalar);
  const int bytes = std::clamp(scalar_bytes * access.parts * access.width, 4, kWidestAccessBytes);
  const int64_t together = kLineBytes / bytes;
  std::array<int, kWarpThreads> hits{};
  for (int64_t item = 0; item < std::min(together, layout.items); ++item) {
    ++hits.at(std::abs(evaluate(access.offset, item)) * scalar_bytes / bytes % together);
  }
  return *std::max_element(hits.begin(), hits.end());
}

void add_accesses(const LaunchPlan& launch, const DeviceSpec& spec, Traits& traits) {
  double exchanges = 0;
  double extra = 0;
  for (const PassPlan& pass : launch.passes) {
    for (const StagePlan& stage : pass.stages) {
      keep_most(traits.divides_to_send, stage.store.dealing && stage.store.dealing->columns > 1 ? 1 : 0);
      for (const Operation& step : stage.operations) traits.split_tables += step.high_table ? 1 : 0;
      for (const Access* const access : {&stage.load, &stage.store}) {
        const double ways = conflicts(*access, stage.layout);
        keep_most(traits.worst_conflict, ways);
        extra += ways - 1;
        exchanges += access->buffer == Buffer::shared ? 1 : 0.5;
        traits.access_instructions += 1.0 / access->width;
      }
    }
  }
  traits.conflict_share = traits.wavefront_share * extra / exchanges;
  traits.lost_blocks = traits.blocks / std::min<double>(traits.blocks, resident_blocks(spec, launch.options.threads,
                                                                                       launch.shared_bytes));
}

void add_work(const TiledPass& pass, const LaunchOptions& options, Traits& traits) {
  const TileWork work = pass.workload->work(pass.columns, options.threads);
  keep_most(traits.data_registers, work.data_registers);
  keep_most(traits.shared_per_sm, double(work.shared_bytes * options.blocks));
  keep_most(traits.table_traffic, work.table_bytes / pass.read.bytes);
  keep_most(traits.global_views, work.global_view_steps / pass.read.bytes);
  traits.table_footprint += work.table_footprint;
  traits.code_size += work.code_size;
  traits.stages += work.stages;
  traits.guarded_stages += work.guarded_stages;
  traits.permutations += work.permutations;
  traits.rounds_per_stage += double(work.rounds);
  traits.instructions_per_byte += work.code_size * options.threads / pass.read.bytes;
}

}  // namespace

Traits traits_of(const Graph& graph, std::span<const PassChoice> passes, const LaunchPlan& launch,
                 const LaunchEstimate& estimate, const Machine& machine) {
  const LaunchOptions& options = launch.options;
  const PassOutline& first = passes.front()->workload->pass();
  const double tiles_per_sm = estimate.tiles / machine.card.spec.sm_count;
  const double held = blocks_held(options, machine.card.spec);
  const double waves = estimate.tiles / held;
  Traits traits{
      .microseconds = estimate.seconds * 1e6,
      .dram_share = estimate.limits[0] / estimate.seconds,
      .l2_share = estimate.limits[1] / estimate.seconds,
      .issue_share = estimate.limits[2] / estimate.seconds,
      .wavefront_share = estimate.limits[3] / estimate.seconds,
      .latency_share = estimate.limits[4] / estimate.seconds,
      .miss_share = estimate.miss_share,
      .copy_share = estimate.copy_seconds / estimate.seconds,
      .waves = waves,
      .tiles_per_sm = tiles_per_sm,
      .threads = double(options.threads),
      .blocks = double(options.blocks),
      .warps = std::min<double>(options.blocks, std::ceil(tiles_per_sm)) * options.threads / kWarpThreads,
      .spare_registers = double(estimate.spare_registers),
      .passes = double(passes.size()),
      .is_prefetched = launch.passes[0].stages[0].prefetch == Prefetch::tile ? 1.0 : 0.0,
      .group_bytes = estimate.group_bytes,
      .read_run = passes.front()->read.run_bytes,
      .written_run = passes.back()->write.run_bytes,
      .word_bytes = double(bytes_of(graph.ring.compute)),
      .stored_bytes = double(bytes_of(first.source.scalar)),
      .arithmetic = graph.ring.field ? double(as_calibrated(graph.ring.field->arithmetic)) : 0,
      .wave_tail = std::ceil(waves) / waves,
      .opens_with_copy = graph.stages[first.first_stage].unit == kNoDim ? 1.0 : 0.0,
      .cluster = double(options.cluster),
      .resident = double(options.resident),
      .idle_sms = machine.card.spec.sm_count - held / options.blocks,
      .is_in_place = graph.is_in_place ? 1.0 : 0.0,
      .is_stretch_prefetched = launch.stretch_bytes > 0 ? 1.0 : 0.0,
      .is_modular = graph.ring.field ? 1.0 : 0.0,
      .closes_with_copy = graph.stages[passes.back()->workload->pass().end_stage - 1].unit == kNoDim ? 1.0 : 0.0,
      .send_share = estimate.limits[5] / estimate.seconds,
      .is_preloaded = launch.preloaded.empty() ? 0.0 : 1.0};
  for (const PassChoice pass : passes) {
    add_work(*pass, options, traits);
    add_stages(graph, *pass, options.threads, traits);
    add_traffic(graph, *pass, traits);
  }
  add_accesses(launch, machine.card.spec, traits);
  traits.rounds_per_stage /= traits.stages;
  traits.busy_threads /= traits.stages;
  traits.code_per_sm = traits.code_size * options.blocks;
  return traits;
}

}  // namespace wingbeat::engine
