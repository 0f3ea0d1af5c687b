#include "engine/cost/prediction.hpp"

#include "engine/cost/calibration.hpp"

namespace wingbeat::engine {

Prediction::Prediction(Graph graph, const Mapping& mapping)
    : graph_(std::move(graph)), outline_(make_outline(graph_, mapping.launches)) {
  for (const LaunchOutline& launch : outline_.launches) {
    launches_.push_back({mapping.launches[launches_.size()]});
    for (const PassOutline& pass : launch.passes) {
      const PassOptions& options = mapping.passes[tiled_.size()];
      const PassWorkload& workload = workloads_.emplace_back(graph_, pass, options);
      tiled_.emplace_back(graph_, workload, ColumnOrder(graph_, pass).take(options.columns));
      launches_.back().passes.push_back(&tiled_.back());
    }
  }
}

double Prediction::modelled_seconds(const Machine& machine) const {
  double total = 0;
  for (const auto& [options, passes] : launches_) total += estimate_launch(graph_, passes, options, machine).seconds;
  return total;
}

double Prediction::seconds(const Machine& machine, const Schedule& schedule) const {
  if (!machine.is_calibrated) return modelled_seconds(machine);
  double total = 0;
  for (const Traits& launch : traits(machine, schedule)) {
    total += launch.microseconds * 1e-6 * correction(machine.card.spec.architecture, launch);
  }
  return total;
}

std::vector<Traits> Prediction::traits(const Machine& machine, const Schedule& schedule) const {
  std::vector<Traits> all;
  for (const auto& [options, passes] : launches_) {
    const LaunchEstimate estimate = estimate_launch(graph_, passes, options, machine);
    all.push_back(traits_of(graph_, passes, schedule.launches[all.size()], estimate, machine));
  }
  return all;
}

}  // namespace wingbeat::engine
