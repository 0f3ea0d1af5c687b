#include "engine/api/cuntt/design.hpp"

#include <algorithm>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace cuntt::detail {
namespace {

using engine::Boundary;
using engine::Formula;
using Kind = engine::Node::Kind;

constexpr uint32_t kMostTeams = 8;
constexpr uint32_t kMostPipelineStages = 10;
constexpr uint32_t kStagesInCutPipeline = 8;

Pass plain_pass(engine::Node stage, uint32_t threads) {
  return {.stages = {std::move(stage)},
          .options{.columns = static_cast<int>(threads)},
          .launch{.threads = static_cast<int>(threads)}};
}

int64_t largest_radix(const Pass& pass) {
  int64_t largest = 1;
  for (const engine::Node& stage : pass.stages) largest = std::max(largest, stage.size);
  return largest;
}

engine::Node cufftdx_stage(const Pass& pass) {
  const int64_t threads = pass.launch.threads / pass.options.columns;
  if (threads < 2 || !engine::is_power_of_two(threads) || 2 * threads > pass.length()) {
    reject("cuFFTDx needs a power of two of threads for each transform, from 2 to half its {} points, not {}",
           pass.length(), threads);
  }
  return {Kind::cufftdx, 0, {{.size = pass.length() / threads}, {.size = threads}}};
}

// The most teams, up to `most`, that have a stage each and equal shares of the warps.
uint32_t teams_for(const Pass& pass, uint32_t warps, uint32_t most) {
  uint32_t teams = std::min<size_t>(most, pass.stages.size());
  while (warps % teams != 0) --teams;
  return teams;
}

}  // namespace

void Pass::add_stages(uint32_t count, uint32_t unit, uint32_t warp_stages) {
  uint32_t joined = 0;
  for (uint32_t done = 0; done < count; done += unit) {
    const uint32_t bits = std::min(unit, count - done);
    const bool shuffles = done > 0 && joined + bits <= warp_stages;
    joined = (shuffles ? joined : 0) + bits;
    stages.push_back({.size = int64_t{1} << bits, .before = shuffles ? Boundary::warp : Boundary::shared});
  }
}

std::string Design::mapping_text() const {
  engine::Mapping mapping{.arithmetic = arithmetic, .cross = cross, .multiply = multiply};
  Formula axis;
  for (const Pass& pass : passes) {
    const size_t first = axis.size();
    if (pass.copies_in) axis.push_back({Kind::copy});
    const Formula stages = pass.uses_cufftdx ? Formula{cufftdx_stage(pass)} : pass.stages;
    axis.insert(axis.end(), stages.begin(), stages.end());
    if (pass.copies_out) axis.push_back({Kind::copy});
    axis[first].before = pass.shares_launch ? Boundary::l2 : Boundary::memory;
    mapping.passes.push_back(pass.options);
    if (!pass.shares_launch) mapping.launches.push_back(pass.launch);
  }
  mapping.formula = {{Kind::axis, 0, axis}};
  if (runs_backwards) {
    mapping.formula = engine::reversed(mapping.formula);
    std::reverse(mapping.passes.begin(), mapping.passes.end());
    std::reverse(mapping.launches.begin(), mapping.launches.end());
  }
  return to_text(mapping);
}

uint32_t resolve_unit(ComputeUnit& unit) {
  require_known("compute_unit", compute_unit_name(unit));
  if (unit == ComputeUnit::Auto) unit = ComputeUnit::Radix8;
  return static_cast<uint32_t>(unit);
}

uint32_t resolve_count(std::string_view field, uint32_t& value, uint32_t usual, uint32_t most) {
  if (value == 0) value = usual;
  require_range(field, value, 1, most);
  return value;
}

void fill_block(Pass& pass, uint32_t threads) {
  pass.launch.threads = static_cast<int>(threads);
  pass.options.columns = static_cast<int>(std::max<int64_t>(1, threads * largest_radix(pass) / pass.length()));
}

std::vector<Pass> staged_passes(const Pass& local, uint32_t log_n, uint32_t threads, bool reverses_bits) {
  std::vector<Pass> passes;
  if (reverses_bits) passes.push_back(plain_pass({Kind::bitrev}, threads));
  fill_block(passes.emplace_back(local), threads);
  passes.insert(passes.end(), log_n - engine::ceil_log2(local.length()), plain_pass({.size = 2}, threads));
  return passes;
}

std::vector<Pass> pipeline_passes(const Pipeline& pipeline, uint32_t& stage_space, const engine::DeviceSpec& spec) {
  require_known("stage_handoff", stage_handoff_name(pipeline.handoff));
  // Two buffers between each pair of teams, and room to spare for padding and the teams' own exchanges.
  uint32_t tile_stages = kMostPipelineStages;
  while ((int64_t{3} * kMostTeams * pipeline.element_bytes << tile_stages) > spec.shared_bytes_per_block) --tile_stages;
  const bool is_cut = pipeline.log_n > tile_stages;
  const uint32_t each = is_cut ? std::min(tile_stages, kStagesInCutPipeline) : pipeline.log_n;
  std::vector<Pass> passes;
  for (uint32_t done = 0; done < pipeline.log_n; done += each) {
    passes.emplace_back().add_stages(std::min(each, pipeline.log_n - done), pipeline.unit);
  }
  resolve_count("stage_space", stage_space, teams_for(passes[0], pipeline.warps, kMostTeams), kMostTeams);
  if (teams_for(passes[0], pipeline.warps, stage_space) != stage_space) {
    reject(
        "stage_space {} must divide the block's {} warps, and be at most the {} units in a row that compute_unit "
        "makes of {} stages",
        stage_space, pipeline.warps, passes[0].stages.size(), each);
  }
  for (Pass& pass : passes) {
    const uint32_t teams = teams_for(pass, pipeline.warps, stage_space);
    const int64_t most_columns = (int64_t{1} << tile_stages) / pass.length();
    fill_block(pass, pipeline.warps / teams * engine::kWarpThreads);
    pass.options.columns =
        static_cast<int>(is_cut ? most_columns : std::min<int64_t>(pass.options.columns, most_columns));
    pass.launch.threads *= static_cast<int>(teams);
    if (teams == 1) continue;
    pass.launch.teams = static_cast<int>(teams);
    pass.launch.tiles = static_cast<int>(2 * teams);
    pass.launch.handoff = pipeline.handoff == StageHandoff::Atomic ? engine::HandOff::flag : engine::HandOff::barrier;
  }
  return passes;
}

}  // namespace cuntt::detail
