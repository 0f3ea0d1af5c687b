#include "engine/schedule/design_points.hpp"

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"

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

// One bit of a digit.
using Bit = std::pair<Dim, int>;

// The run's bits as a layout places them: those of the register's number, lowest first, then those of the lane's.
std::vector<Bit> placed_bits(const ShuffledRun& run, const StageLayout& layout) {
  const auto bits_of = [&](Dim dim) {
    std::vector<Bit> bits(ceil_log2(layout.extent_in_tile(dim)));
    for (int bit = 0; bit < std::ssize(bits); ++bit) bits[bit] = {dim, bit};
    return bits;
  };
  std::vector<Bit> placed;
  for (size_t i = 0; i + 1 < run.units.size(); ++i) {
    const std::vector<Bit> bits = bits_of(layout.item_order()[i]);
    placed.insert(placed.end(), bits.begin(), bits.end());
  }
  const std::vector<Bit> unit = bits_of(layout.unit());
  placed.insert(placed.begin() + ceil_log2(layout.layout().vector), unit.begin(), unit.end());
  return placed;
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
    for (const Stage& stage : pass.stages(graph)) {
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

ShuffledRun shuffled_run(const Graph& graph, size_t stage) {
  const auto is_shuffled = [&](size_t s) {
    return s < graph.stages.size() && graph.stages[s].before == Boundary::warp;
  };
  if (!is_shuffled(stage) && !is_shuffled(stage + 1)) return {};
  size_t first = stage;
  while (is_shuffled(first)) --first;
  ShuffledRun run;
  int64_t elements = 1;
  for (size_t s = first; s == first || is_shuffled(s); ++s) {
    const Dim unit = graph.stages[s].unit;
    const int64_t radix = unit == kNoDim ? 1 : graph.extent(unit);
    if (radix < 2 || !is_power_of_two(radix) || !graph.stages[s].pinned.empty() ||
        (s > first &&
         !(graph.stages[s - 1].write().definitions.empty() && graph.stages[s].read().definitions.empty()))) {
      reject("~ joins two radices of one line, both powers of two: use * here");
    }
    if (std::find(run.units.begin(), run.units.end(), unit) != run.units.end()) continue;
    run.units.push_back(unit);
    elements *= radix;
    if (elements > kMaxRadix * kWarpThreads) {
      reject("the radices that ~ joins must multiply to {} at most, to fit a warp", kMaxRadix * kWarpThreads);
    }
    run.registers = static_cast<int>(std::max<int64_t>({run.registers, radix, elements / kWarpThreads}));
  }
  return run;
}

Shuffle plan_shuffle(const ShuffledRun& run, const StageLayout& writer, const StageLayout& reader) {
  std::vector<Bit> placed = placed_bits(run, writer);
  const std::vector<Bit> wanted = placed_bits(run, reader);
  const int register_bits = ceil_log2(run.registers);
  const auto place_of = [&](const Bit& bit) {
    return static_cast<int>(std::find(placed.begin(), placed.end(), bit) - placed.begin());
  };
  Shuffle shuffle;
  const auto trade = [&](int in_lane, int in_register) {
    shuffle.trades.push_back({in_lane - register_bits, in_register});
    std::swap(placed[in_lane], placed[in_register]);
  };
  for (int place = register_bits; place < std::ssize(placed); ++place) {
    if (placed[place] == wanted[place]) continue;
    // A trade swaps a lane bit with a register bit, so moving a bit within the lane number takes two.
    if (place_of(wanted[place]) >= register_bits) trade(place_of(wanted[place]), 0);
    trade(place, place_of(wanted[place]));
  }
  for (int bit = 0; bit < register_bits; ++bit) {
    shuffle.renaming.digits.push_back({Source::reg, int64_t{1} << bit, 2, int64_t{1} << place_of(wanted[bit])});
  }
  return shuffle;
}

}  // namespace wingbeat::engine
