#include "engine/plan/geometry.hpp"

#include <algorithm>
#include <cmath>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/ends.hpp"
#include "engine/plan/limits.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kCounterBytes = 4;

LaunchGeometry grid_of(const LaunchPlan& launch, int64_t batch, const DeviceSpec& spec) {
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

  LaunchGeometry geometry{.groups = shape.groups, .pipeline = pipeline_for(shape, spec.l2_bytes)};
  const int64_t steps = shape.groups + (shape.passes - 1) * geometry.pipeline.lag;
  if (steps > INT32_MAX / shape.tiles_per_step)
    reject("the batch needs over 2^31 blocks: use more columns, or split it");
  geometry.blocks = ceil_div(steps * shape.tiles_per_step, options.tiles);
  geometry.ahead = ceil_div(resident * options.prefetch, 100 * shape.tiles_per_step);
  return geometry;
}

// Double words have no factor but the last, which is given as its two limbs.
std::vector<double> factor_limbs(const Problem& problem, const Schedule& schedule) {
  const Quad scale = precise_scale(problem) * schedule.gain;
  const double high = schedule.compute == Scalar::f32x2 ? static_cast<float>(scale) : static_cast<double>(scale);
  return {high, static_cast<double>(scale - high)};
}

void add_factors(const Problem& problem, const Schedule& schedule, Geometry& geometry) {
  if (is_double_word(schedule.compute)) {
    for (LaunchGeometry& launch : geometry.launches) launch.factors = factor_limbs(problem, schedule);
    return;
  }
  const double scale = total_scale(problem) * schedule.gain;
  const int scale_bits = scale == 0 ? 0 : std::max(0, -std::ilogb(scale));
  // The last factor undoes the headroom, and must still be a float.
  const int headroom_bits = std::clamp(126 - std::ilogb(std::max(std::abs(scale), 1.0)), 0, schedule.headroom_bits);
  int applied_bits = 0;
  for (size_t l = 0; l < schedule.launches.size(); ++l) {
    const int bits_before = applied_bits;
    for (const Factor& factor : schedule.launches[l].factors) {
      const int bits = std::min(scale_bits, factor.growth_bits) + headroom_bits;
      geometry.launches[l].factors.push_back(factor.is_last ? std::ldexp(scale, applied_bits)
                                                            : std::ldexp(1.0, applied_bits - bits));
      applied_bits = bits;
    }
    // The next launch does the same work again.
    if (only_measures(schedule.launches[l].passes.back().stages.back().store)) applied_bits = bits_before;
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
  const int64_t affordable = std::max<int64_t>(1, kMaxRingBytes / shape.slot_bytes);
  lag = std::min(lag, (affordable - 1) / hops);
  // Half a GPU of tickets more keeps that writer from waiting.
  const int64_t spare = (shape.tickets_apart + shape.tiles_per_step) / (2 * shape.tiles_per_step);
  return {lag, std::min({hops * lag + 1 + spare, affordable, std::max<int64_t>(1, shape.groups)})};
}

Geometry make_geometry(const Problem& problem, const Schedule& schedule, const DeviceSpec& spec) {
  Geometry geometry{problem.batch[0].length};
  if (transform_count(problem) == 0) return {};
  geometry.counter_bytes = peaks_bytes(schedule, geometry.batch);
  int64_t ring_bytes = 0;
  for (const LaunchPlan& launch : schedule.launches) {
    LaunchGeometry grid = grid_of(launch, geometry.batch, spec);
    grid.counters_byte = geometry.counter_bytes;
    if (launch.is_joined()) {
      const auto counters = grid.groups * static_cast<int64_t>(launch.passes.size());
      geometry.counter_bytes += kLineBytes + round_up(counters * kCounterBytes, kLineBytes);
    }
    ring_bytes = std::max(ring_bytes, grid.pipeline.slots * launch.slot_bytes);
    geometry.launches.push_back(std::move(grid));
  }
  geometry.ring_byte = geometry.counter_bytes;
  geometry.workspace_bytes = geometry.ring_byte + ring_bytes;
  for (size_t i = 0; i < geometry.scratch_byte.size(); ++i) {
    geometry.scratch_byte.at(i) = geometry.workspace_bytes;
    geometry.workspace_bytes += round_up(schedule.scratch_bytes.at(i) * geometry.batch, kLineBytes);
  }
  if (geometry.workspace_bytes > 0) geometry.workspace_bytes += kWorkspaceAlignment;
  add_factors(problem, schedule, geometry);
  return geometry;
}

}  // namespace wingbeat::engine
