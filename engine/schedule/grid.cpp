
#include <algorithm>
#include <cmath>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kCounterBytes = 4;

Grid grid_of(const LaunchPlan& launch, int64_t batch, const DeviceSpec& spec) {
  const LaunchOptions& options = launch.options;
  const int per_sm = std::min(options.blocks, resident_blocks(spec, options.threads, launch.shared_bytes));
  const int64_t resident = int64_t{per_sm} * spec.sm_count;
  PipelineShape shape{.passes = static_cast<int64_t>(launch.passes.size()),
                      .groups = ceil_div(batch, launch.batch_step) * launch.groups_per_batch_step,
                      .tiles_per_step = 0,
                      .tickets_apart = resident * options.lag / 100,
                      .group_bytes = launch.group_bytes,
                      .slot_bytes = launch.slot_bytes};
  for (const PassPlan& pass : launch.passes) shape.tiles_per_step += pass.tiles;
  // A cluster's blocks each do a tile of every pass.
  if (launch.is_clustered()) shape = {.groups = shape.groups, .tiles_per_step = options.cluster};

  Grid grid{.groups = shape.groups, .pipeline = pipeline_for(shape, spec.l2_bytes)};
  const int64_t steps = shape.groups + (shape.passes - 1) * grid.pipeline.lag;
  if (steps > INT32_MAX / shape.tiles_per_step)
    reject("the batch needs over 2^31 blocks: use more columns, or split it");
  grid.blocks = ceil_div(steps * shape.tiles_per_step, options.tiles);
  grid.ahead = ceil_div(resident * options.prefetch, 100 * shape.tiles_per_step);
  grid.first_blocks = resident;
  return grid;
}

// Double words are scaled once, at the end, so their two factor arguments hold that scale's high and low limbs.
std::vector<double> factor_limbs(const Schedule& schedule, Quad scale) {
  const double high = schedule.ring.compute == Scalar::f32x2 ? static_cast<float>(scale) : static_cast<double>(scale);
  return {high, static_cast<double>(scale - high)};
}

void add_factors(const Schedule& schedule, Quad precise_scale, Grids& grids) {
  if (is_double_word(schedule.ring.compute)) {
    for (Grid& launch : grids.launches) launch.factors = factor_limbs(schedule, precise_scale);
    return;
  }
  const auto scale = static_cast<double>(precise_scale);
  const int scale_bits = scale == 0 ? 0 : std::max(0, -std::ilogb(scale));
  // The last factor undoes the headroom, and must still be a float.
  const int headroom_bits = std::clamp(126 - std::ilogb(std::max(std::abs(scale), 1.0)), 0, schedule.headroom_bits);
  int applied_bits = 0;
  for (size_t l = 0; l < schedule.launches.size(); ++l) {
    const int bits_before = applied_bits;
    for (const Factor& factor : schedule.launches[l].factors) {
      if (factor.is_between) {
        grids.launches[l].factors.push_back(static_cast<double>(schedule.between->scale));
        continue;
      }
      const int bits = std::min(scale_bits, factor.growth_bits) + headroom_bits;
      grids.launches[l].factors.push_back(factor.is_last ? std::ldexp(scale, applied_bits)
                                                         : std::ldexp(1.0, applied_bits - bits));
      applied_bits = bits;
    }
    // A measuring launch stores nothing, so the next launch starts from the same unscaled values.
    if (schedule.launches[l].only_measures()) applied_bits = bits_before;
  }
}

}  // namespace

Pipeline pipeline_for(const PipelineShape& shape, int64_t l2_bytes) {
  if (shape.passes == 1) return {};
  const int64_t hops = shape.passes - 1;
  const int64_t fitting = l2_bytes * 2 / 5 / (hops * shape.group_bytes) - 1;
  int64_t lag = std::max<int64_t>(1, std::min(ceil_div(shape.tickets_apart, shape.tiles_per_step), fitting));
  lag = std::min(lag, shape.groups - 1);
  if (shape.slot_bytes == 0) return {lag, 0};
  // A slot's next writer must hold a later ticket than its last reader, which takes hops * lag + 1 slots.
  const int64_t affordable = std::max<int64_t>(1, kMaxFifoBytes / shape.slot_bytes);
  lag = std::min(lag, (affordable - 1) / hops);
  // Spare slots for half the lag again, so that the writer rarely has to wait.
  const int64_t spare = (shape.tickets_apart + shape.tiles_per_step) / (2 * shape.tiles_per_step);
  return {lag, std::min({hops * lag + 1 + spare, affordable, std::max<int64_t>(1, shape.groups)})};
}

Grids make_grids(const Schedule& schedule, int64_t batch, Quad scale, const DeviceSpec& spec) {
  if (batch == 0) return {};
  Grids grids{batch};
  grids.counter_bytes = peaks_bytes(schedule, grids.batch);
  int64_t fifo_bytes = 0;
  for (const LaunchPlan& launch : schedule.launches) {
    Grid grid = grid_of(launch, grids.batch, spec);
    grid.counters_byte = grids.counter_bytes;
    if (launch.is_joined()) {
      const auto counters = grid.groups * static_cast<int64_t>(launch.passes.size());
      grids.counter_bytes += kLineBytes + round_up(counters * kCounterBytes, kLineBytes);
    }
    fifo_bytes = std::max(fifo_bytes, grid.pipeline.slots * launch.slot_bytes);
    grids.launches.push_back(std::move(grid));
  }
  grids.fifo_byte = grids.counter_bytes;
  grids.workspace_bytes = grids.fifo_byte + fifo_bytes;
  for (size_t i = 0; i < grids.scratch_byte.size(); ++i) {
    grids.scratch_byte.at(i) = grids.workspace_bytes;
    grids.workspace_bytes += round_up(schedule.scratch_bytes.at(i) * grids.batch, kLineBytes);
  }
  if (grids.workspace_bytes > 0) grids.workspace_bytes += kWorkspaceAlignment;
  add_factors(schedule, scale * schedule.gain, grids);
  return grids;
}

}  // namespace wingbeat::engine
