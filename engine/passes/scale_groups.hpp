// How scale groups, the output elements that share a peak, fall into tiles.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/passes/tiling.hpp"

namespace wingbeat::engine {

// Where two reals are moved as one complex element, this pseudo-dimension picks the first (0) or the second (1).
inline constexpr Dim kPartDim = -2;

// Rewrites a sum of an array's dimensions in the stage's digits and kPartDim. A dimension behind a view stays as it is,
// since a view is not linear.
Sum traced(Sum sum, const Chain& chain, std::span<const Definition> definitions);

// An element's scale group is `ordinal` / `divisor`.
struct ScaleGroupNumbers {
  Sum ordinal;
  int64_t divisor = 1;
  int64_t count = 0;
};

// The steps of the pass's store if they need peaks, else null.
inline const EndSteps* measured_steps(const Graph& graph, const PassOutline& pass) {
  const EndSteps* const steps = graph.written_by(pass.end_stage - 1).steps();
  return steps != nullptr && steps->scale_group > 0 ? steps : nullptr;
}

// Numbers the scale groups within one tile, for a pass that has `measured_steps`. The ordinal is a `traced` sum.
// Nothing if a scale group spans two tiles.
std::optional<ScaleGroupNumbers> scale_groups_in_tile(const Graph& graph, const PassOutline& pass,
                                                      const Tiling& tiling);

}  // namespace wingbeat::engine
