#include "engine/cost/footprint.hpp"

#include <algorithm>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

int64_t warps_of(const LaunchPlan& launch) { return ceil_div(launch.options.threads, kWarpThreads); }

}  // namespace

Unfolding unfolding_of(const LaunchPlan& launch, const PassPlan& pass) {
  const auto units = [](const Layout& layout) { return std::pair{layout.radix > 1, layout.items * layout.vector}; };
  const Layout& widest = std::max_element(pass.stages.begin(), pass.stages.end(), [&](const auto& a, const auto& b) {
                           return units(a.layout) < units(b.layout);
                         })->layout;
  const int64_t threads = launch.team_threads();
  return {std::min(widest.items, threads), ceil_div(widest.items, threads) * widest.vector * launch.options.tiles,
          launch.options.teams, ceil_div(std::ssize(pass.stages), launch.options.teams)};
}

int estimated_registers(const LaunchPlan& launch, Scalar compute) {
  constexpr int64_t kForAddresses = 24;
  int64_t values = 0;
  for (const PassPlan& pass : launch.passes) {
    for (const StagePlan& stage : pass.stages) {
      const Layout& layout = stage.layout;
      values = std::max(values, ceil_div(layout.items, launch.team_threads()) * layout.vector * layout.radix *
                                    words_per_element(compute, stage.is_complex));
    }
  }
  const int64_t allowed = registers_allowed(launch.options.threads, launch.options.blocks);
  return static_cast<int>(std::min(round_up(values + values / 4 + kForAddresses, kRegisterStep), allowed));
}

Occupancy occupancy_of(const LaunchPlan& launch, int registers, const DeviceSpec& spec) {
  const int64_t by_registers =
      kRegistersPerLane / round_up(registers, kRegisterStep) * kSchedulersPerSm / warps_of(launch);
  const int64_t blocks =
      std::min<int64_t>(by_registers, resident_blocks(spec, launch.options.threads, launch.shared_bytes));
  return {static_cast<int>(blocks),
          static_cast<int>(100 * blocks * warps_of(launch) * kWarpThreads / spec.threads_per_sm)};
}

}  // namespace wingbeat::engine
