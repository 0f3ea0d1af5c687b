// Blocks that stay on their SM, which codelets/resident.hpp runs.
#include "engine/schedule/lowering.hpp"

#include "engine/common/error.hpp"

namespace wingbeat::engine {

void make_resident(const Graph& graph, const LaunchOutline& outline, const Schedule& schedule, const DeviceSpec& spec,
                   LaunchPlan& launch) {
  if (launch.is_joined() || launch.options.teams > 1 || launch.options.prefetch > 0)
    reject("resident= rules out +, teams= and prefetch=");
  // A load that cannot run ahead leaves the blocks no reason to stay. The results are the same either way.
  if (!can_fetch_ahead(graph, outline.passes[0]) || launch.passes[0].stages[0].load.gap != 0 ||
      graph.ring.precision.is_instrumented) {
    return;
  }
  launch.waves = launch.options.resident;
  // Halfway through a tile is early enough, and the stages before it then have more registers and no queue to wait in.
  size_t stages = 0;
  for (const PassPlan& pass : launch.passes) stages += pass.stages.size();
  std::vector<StagePlan>& first = launch.passes[0].stages;
  first[std::clamp<size_t>(stages / 2, 1, first.size()) - 1].fetches_next = true;
  if (graph.ring.moduli() == 1) hold_tables(schedule, spec, launch);
}

}  // namespace wingbeat::engine
