#include "engine/plan/prediction.hpp"

namespace wingbeat::engine {

Prediction::Prediction(const Problem& problem, const Mapping& mapping)
    : flow_(make_flow(problem, mapping.formula, mapping.arithmetic)),
      outline_(make_outline(problem, flow_, mapping.launches)),
      launches_(mapping.launches) {
  for (const LaunchOutline& launch : outline_.launches) {
    for (const PassOutline& pass : launch.passes) {
      const PassOptions& options = mapping.passes[passes_.size()];
      const PassWorkload& workload = workloads_.emplace_back(flow_, pass, options);
      passes_.push_back(&tiled_.emplace_back(flow_, workload, ColumnOrder(flow_, pass).take(options.columns)));
    }
  }
}

double Prediction::seconds(const Machine& machine) const {
  double total = 0;
  std::span<const PassChoice> rest = passes_;
  for (size_t l = 0; l < launches_.size(); ++l) {
    const size_t count = outline_.launches[l].passes.size();
    total += launch_seconds(flow_, rest.first(count), launches_[l], machine);
    rest = rest.subspan(count);
  }
  return total;
}

}  // namespace wingbeat::engine
