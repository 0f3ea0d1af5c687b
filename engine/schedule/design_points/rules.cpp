#include "engine/schedule/design_points/rules.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/schedule/design_points/teams.hpp"

namespace wingbeat::engine {
namespace {

bool has_step(const Stage& stage, Step::Kind kind) { return std::ranges::count(stage.steps, kind, &Step::kind) > 0; }

bool has_step(const Graph& graph, Step::Kind kind) {
  return std::ranges::any_of(graph.stages, [&](const Stage& stage) { return has_step(stage, kind); });
}

bool has_tensor_unit(const Graph& graph, const Mapping& mapping) {
  size_t passes = 0;
  for (const Stage& stage : graph.stages) {
    passes += is_cut(stage.before) ? 1 : 0;
    const bool is_eight = has_step(stage, Step::Kind::dft) && graph.extent(stage.unit) == kTensorRadix;
    if (is_eight && mapping.passes.at(passes - 1).core == UnitCore::tensor) return true;
  }
  return false;
}

void check_pass_options(const Mapping& mapping, const PassOptions& pass, const Graph& graph, const DeviceSpec& spec) {
  const bool is_running = pass.twiddles == Twiddles::recurrence;
  if (!graph.ring.is_complex && (is_running || pass.core != UnitCore::folded)) {
    reject("{} is for complex arithmetic alone", is_running ? "twiddles=recurrence" : "core=");
  }
  if (is_running && mapping.cross != Cross::folded && has_step(graph, Step::Kind::reverse_bits)) {
    reject("after bitrev the twiddle between passes is no running product: use twiddles=table or cross=folded");
  }
  if (graph.ring.rounds_each_stage && (is_running || pass.core == UnitCore::tensor)) {
    reject("round=stage fixes each butterfly and its root, so it rules out twiddles=recurrence and core=tensor");
  }
  if (pass.core != UnitCore::tensor) return;
  if (graph.ring.data == Scalar::bf16 || graph.ring.compute != Scalar::f32 ||
      spec.architecture < kFirstTensorArchitecture) {
    reject("core=tensor needs f16 or f32 data, f32 arithmetic and sm_80");
  }
  if (!has_tensor_unit(graph, mapping)) reject("core=tensor needs a stage of radix 8");
}

void check_countable(const Mapping& mapping, const Graph& graph) {
  constexpr int kMostTiles = 64;  // A block keeps its counts in 32 bits.
  if (has_tensor_unit(graph, mapping) || has_step(graph, Step::Kind::cufftdx))
    reject("instrument cannot see inside core=tensor or cufftdx: use another mapping");
  for (const LaunchOptions& launch : mapping.launches) {
    if (launch.tiles > kMostTiles) reject("instrument allows tiles={} at most", kMostTiles);
  }
}

void check_teams(const Graph& graph, const LaunchOutline& launch, const LaunchOptions& options) {
  if (options.teams == 1) {
    if (options.tiles > 1 || options.handoff != HandOff::barrier) reject("tiles= and handoff= need teams=2 or more");
    return;
  }
  const PassOutline& pass = launch.passes[0];
  const size_t stages = pass.end_stage - pass.first_stage;
  if (launch.passes.size() > 1) reject("teams= needs a launch of one pass: use | in place of +");
  if (stages < static_cast<size_t>(options.teams)) {
    reject("teams={} needs a stage for each team, and the pass has {}", options.teams, stages);
  }
  if (options.threads % (options.teams * kWarpThreads) != 0) {
    reject("teams={} needs whole warps: make threads= a multiple of {}", options.teams, options.teams * kWarpThreads);
  }
  if (set_aside_bytes(graph, pass) > 0) reject("teams= cannot share out rader's stages: use bluestein");
  for (size_t s = 0; s < stages; ++s) {
    const Stage& stage = graph.stages[pass.first_stage + s];
    if (stage.row != kNoDim) reject("cufftdx takes the whole block, so it rules out teams=");
    if (stage.before == Boundary::warp && team_of(s, stages, options.teams) != team_of(s - 1, stages, options.teams)) {
      reject("stage {} belongs to another team than the one before it, so ~ cannot join them: use *", s + 1);
    }
  }
}

}  // namespace

void check_design_points(const Graph& graph, const Mapping& mapping, const DeviceSpec& spec) {
  for (const PassOptions& pass : mapping.passes) check_pass_options(mapping, pass, graph, spec);
  const bool has_floats = graph.ring.is_complex && bytes_of(graph.ring.compute) >= 4 &&
                          !is_software(graph.ring.compute, graph.ring.precision);
  if (graph.ring.precision.is_instrumented) check_countable(mapping, graph);
  if (mapping.multiply == Multiply::gauss && !has_floats) reject("multiply=gauss needs complex f32 or f64 arithmetic");
  if (has_step(graph, Step::Kind::cufftdx) && !has_floats) reject("cufftdx needs complex f32 or f64 arithmetic");
  if (mapping.cross != Cross::folded && !has_step(graph, Step::Kind::cross)) {
    reject("cross= needs a transform with twiddles, and + or | between two radices of an axis");
  }
  if (graph.ring.rounds_each_stage &&
      (mapping.cross != Cross::folded || has_convolution(mapping.formula) || has_step(graph, Step::Kind::cufftdx))) {
    reject("round=stage fixes each butterfly and its root, so it rules out cross=, bluestein, rader and cufftdx");
  }
}

void check_design_points(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                         const LaunchOptions& options) {
  check_teams(graph, launch, options);
  for (size_t p = 0; p < launch.passes.size(); ++p) {
    const PassOutline& pass = launch.passes[p];
    for (size_t s = pass.first_stage; s < pass.end_stage; ++s) {
      const Stage& stage = graph.stages[s];
      const bool is_shuffled = stage.before == Boundary::warp;
      if ((is_shuffled || passes[p].core == UnitCore::tensor) && options.threads % kWarpThreads != 0) {
        reject("{} needs whole warps: make threads= a multiple of 32", is_shuffled ? "~" : "core=tensor");
      }
      if ((is_shuffled || stage.row != kNoDim) && set_aside_bytes(graph, pass) > 0) {
        reject("a pass with rader can have neither ~ nor cufftdx");
      }
      if (passes[p].core == UnitCore::scalar && has_step(stage, Step::Kind::dft) &&
          !is_power_of_two(graph.extent(stage.unit))) {
        reject("core=scalar needs radices that are powers of two, not {}", graph.extent(stage.unit));
      }
    }
  }
}

}  // namespace wingbeat::engine
