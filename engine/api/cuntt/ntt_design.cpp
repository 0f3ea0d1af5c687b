// The backends of PlanConfig.
#include <algorithm>

#include "engine/api/cuntt/design.hpp"
#include "engine/mapping/limits.hpp"

namespace cuntt::detail {
namespace {

constexpr uint32_t kUsualThreads = 256;
constexpr uint32_t kUsualTileStages = 12;
constexpr uint32_t kUsualRows = 16;
constexpr uint32_t kTile256Stages = 8;

// `factors` are the stages of each pass.
std::vector<Pass> factored_passes(PlanConfig& config, const std::vector<uint32_t>& factors) {
  const uint32_t longest = std::min(kUsualTileStages, *std::max_element(factors.begin(), factors.end()));
  resolve_count("rows_per_block", config.rows_per_block, std::min(kUsualRows, 1U << (kUsualTileStages - longest)),
                engine::kMaxTileElements);
  std::vector<Pass> passes;
  for (const uint32_t stages : factors) {
    Pass& pass = passes.emplace_back();
    pass.add_stages(stages, resolve_unit(config.compute_unit));
    pass.options.columns = static_cast<int>(config.rows_per_block);
    pass.launch.threads = static_cast<int>(config.threads_per_block);
  }
  return passes;
}

void design_staged(PlanConfig& config, Design& design) {
  if (config.backend == Backend::Baseline) config.compute_unit = ComputeUnit::Radix2;
  Pass local;
  local.add_stages(config.backend == Backend::Baseline ? 1 : std::min(kTile256Stages, config.log_n),
                   resolve_unit(config.compute_unit));
  const bool is_natural = config.output_order == OutputOrder::Natural;
  design.passes = staged_passes(local, config.log_n, config.threads_per_block, is_natural);
  // Neighbours pair on the side that is in bit-reversed order.
  design.runs_backwards = config.inverse || !is_natural;
}

void design_four_step(PlanConfig& config, Design& design) {
  require_range("log_n for hybrid2d", config.log_n, 2, kMaxLogN);
  resolve_count("n1_log", config.n1_log, config.log_n / 2, config.log_n - 1);
  design.passes = factored_passes(config, {config.n1_log, config.log_n - config.n1_log});
  if (config.cross_twiddle_placement == CrossTwiddlePlacement::FirstPass) design.cross = engine::Cross::store;
  if (config.cross_twiddle_placement == CrossTwiddlePlacement::SecondPass) design.cross = engine::Cross::load;
}

void design_pipeline(PlanConfig& config, const engine::DeviceSpec& spec, Design& design) {
  if (config.threads_per_block % engine::kWarpThreads != 0) {
    reject("threads_per_block is {}, and stage-pipeline needs a multiple of 32", config.threads_per_block);
  }
  if (config.compute_unit == ComputeUnit::Auto) config.compute_unit = ComputeUnit::Radix2;
  design.passes = pipeline_passes({.log_n = config.log_n,
                                   .unit = resolve_unit(config.compute_unit),
                                   .warps = config.threads_per_block / engine::kWarpThreads,
                                   .handoff = config.stage_handoff,
                                   .element_bytes = static_cast<int>(config.word_bits / 8)},
                                  config.stage_space, spec);
}

}  // namespace

Design design_of(PlanConfig& config, const engine::DeviceSpec& spec) {
  require_known("backend", backend_name(config.backend));
  require_known("cross_twiddle_placement", cross_twiddle_placement_name(config.cross_twiddle_placement));
  require_known("modular_multiply", modular_multiply_name(config.modular_multiply));
  if (config.cross_twiddle_placement == CrossTwiddlePlacement::FusedBarrett) {
    config.cross_twiddle_placement = CrossTwiddlePlacement::Fused;
    config.modular_multiply = ModularMultiply::Barrett;
  }
  resolve_count("threads_per_block", config.threads_per_block, kUsualThreads, engine::kMaxThreads);
  const bool is_shoup = config.modular_multiply == ModularMultiply::Shoup;
  Design design{.arithmetic = is_shoup ? engine::Arithmetic::shoup : engine::Arithmetic::barrett};
  if (config.backend == Backend::Hybrid2D) {
    design_four_step(config, design);
  } else if (config.backend == Backend::CompactStage) {
    require_range("log_n for compact-stage", config.log_n, 3, kMaxLogN);
    design.passes = factored_passes(config, {config.log_n / 3, (config.log_n + 1) / 3, (config.log_n + 2) / 3});
  } else if (config.backend == Backend::StagePipeline) {
    design_pipeline(config, spec, design);
  } else {
    design_staged(config, design);
  }
  return design;
}

}  // namespace cuntt::detail
