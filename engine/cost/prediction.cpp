#include "engine/cost/prediction.hpp"

#include "engine/cost/calibration.hpp"

namespace wingbeat::engine {

Prediction::Prediction(Graph graph, const Mapping& mapping)
    : graph_(std::move(graph)), outline_(make_outline(graph_, mapping.launches)), launches_(mapping.launches) {
  for (const LaunchOutline& launch : outline_.launches) {
    for (const PassOutline& pass : launch.passes) {
      const PassOptions& options = mapping.passes[passes_.size()];
      const PassWorkload& workload = workloads_.emplace_back(graph_, pass, options);
      passes_.push_back(&tiled_.emplace_back(graph_, workload, ColumnOrder(graph_, pass).take(options.columns)));
    }
  }
}

template <class Visit>
void Prediction::for_each_launch(const Machine& machine, Visit visit) const {
  std::span<const PassChoice> rest = passes_;
  for (size_t l = 0; l < launches_.size(); ++l) {
    const std::span<const PassChoice> passes = rest.first(outline_.launches[l].passes.size());
    visit(passes, estimate_launch(graph_, passes, launches_[l], machine));
    rest = rest.subspan(passes.size());
  }
}

double Prediction::modelled_seconds(const Machine& machine) const {
  double total = 0;
  for_each_launch(machine, [&](auto, const LaunchEstimate& estimate) { total += estimate.seconds; });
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
  for_each_launch(machine, [&](auto passes, const LaunchEstimate& estimate) {
    all.push_back(traits_of(graph_, passes, schedule.launches[all.size()], estimate, machine));
  });
  return all;
}

}  // namespace wingbeat::engine
