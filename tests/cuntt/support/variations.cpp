#include "tests/cuntt/support/variations.hpp"

#include <algorithm>
#include <cmath>

#include "engine/common/error.hpp"
#include "tests/support/dice.hpp"

namespace wingbeat::testing {
namespace {

using namespace cuntt;

template <class Config>
struct Varier {
  template <class Change>
  void add(std::string_view text, const Change& change) {
    Config after = base;
    change(after);
    all.push_back({fmt::format("{}: {}", label, text), base, after});
  }

  std::vector<Variation>& all;
  std::string label;
  Config base;
};

#define VARY(change) varier.add(#change, [](auto& c) { c.change; })

void vary_shared_fields(Varier<ButterflyConfig>& varier) {
  VARY(compute_unit = ComputeUnit::Radix4);
  VARY(compute_unit = ComputeUnit::Radix8);
  VARY(shared_layout = cuntt::SharedLayout::XorSwizzle);
  VARY(complex_multiply = ComplexMultiply::Gauss3);
  const ButterflyConfig base = varier.base;
  varier.base.compute_unit = ComputeUnit::Radix8;
  VARY(fft_core = FftCore::ThreadDft8);
  varier.base.fft_core = FftCore::ThreadDft8;
  VARY(fft_core = FftCore::CtaDft8);
  varier.add("fft_core = FftCore::WmmaDft8", [](ButterflyConfig& c) {
    c.fft_core = FftCore::WmmaDft8;
    c.precision = ButterflyPrecision::Fp16Fp32;
  });
  varier.base = base;
}

void vary_four_step(Varier<ButterflyConfig>& varier) {
  VARY(local_stages = 4);
  VARY(reorder_columns = 2);
  VARY(prefix_threads = 32);
  VARY(suffix_threads = 64);
  VARY(prefix_ept = 2);
  VARY(suffix_ept = 2);
  VARY(prefix_units_per_cta = 4);
  VARY(suffix_units_per_cta = 4);
  VARY(cross_twiddle = CrossTwiddleMode::Recurrence);
  VARY(direct_boundary = DirectBoundary::TiledTranspose);
  VARY(direct_boundary = DirectBoundary::PrefixTiledTranspose);
  varier.base.stage_partition = {3, 3, 3};
  varier.base.segment_mappings.resize(3);
  varier.base.boundaries.resize(2);
  VARY(stage_partition = std::vector({4U, 3U, 2U}));
  VARY(segment_mappings[1].core = FftCore::ThreadDft8);
  VARY(segment_mappings[1].exchange = LocalExchange::WarpRegister);
  VARY(segment_mappings[1].threads = 32);
  VARY(segment_mappings[1].ept = 2);
  VARY(boundaries[1].cross_twiddle = CrossTwiddleMode::Recurrence);
  VARY(boundaries[0].layout = DirectBoundary::TiledTranspose);
  VARY(boundaries[1].layout = DirectBoundary::PrefixTiledTranspose);
  VARY(boundaries[0].residency = FftBoundaryResidency::Fused);
  varier.base.boundaries[0].residency = FftBoundaryResidency::Fused;
  varier.base.execution_group_mappings.resize(2);
  VARY(execution_group_mappings[0].core = FftCore::CtaDft8);
  VARY(execution_group_mappings[0].exchange = LocalExchange::WarpRegister);
  VARY(execution_group_mappings[0].threads = 32);
  VARY(execution_group_mappings[0].ept = 4);
}

void vary_backend(std::vector<Variation>& all, ButterflyBackend backend) {
  using enum ButterflyBackend;
  Varier<ButterflyConfig> varier{all, butterfly_backend_name(backend)};
  varier.base = {.op = ButterflyOperator::Fft, .log_n = 9, .batch = 3, .backend = backend, .local_stages = 6};
  varier.base.reorder_columns = 8;
  vary_shared_fields(varier);
  if (backend != WarpHybrid && backend != StagePipeline) VARY(local_exchange = LocalExchange::WarpRegister);
  if (backend != OnlineReorder && backend != StagePipeline) VARY(tile_threads = 64);
  if (backend == Hierarchical) VARY(local_stages = 7);
  if (backend == WarpHybrid) VARY(warp_stages = 3);
  if (backend == OnlineReorder) vary_four_step(varier);
  if (backend != StagePipeline) return;
  VARY(stage_space = 2);
  VARY(stage_handoff = StageHandoff::Atomic);
  varier.base.stage_space = 2;
  VARY(pipeline_warps = 4);
}

void vary_backend(std::vector<Variation>& all, Backend backend) {
  using enum Backend;
  Varier<PlanConfig> varier{all, fmt::format("ntt {}", backend_name(backend))};
  varier.base = {.log_n = backend == Baseline ? 4U : 9U, .batch = 3, .backend = backend};
  VARY(modular_multiply = ModularMultiply::Barrett);
  VARY(output_order = OutputOrder::BitReversed);
  if (backend != Baseline) VARY(compute_unit = ComputeUnit::Radix4);
  if (backend == Hybrid2D || backend == CompactStage) VARY(rows_per_block = 2);
  if (backend == Hybrid2D) {
    VARY(n1_log = 6);
    VARY(cross_twiddle_placement = CrossTwiddlePlacement::FirstPass);
    VARY(cross_twiddle_placement = CrossTwiddlePlacement::FusedBarrett);
    varier.base.cross_twiddle_placement = CrossTwiddlePlacement::FirstPass;
    VARY(cross_twiddle_placement = CrossTwiddlePlacement::SecondPass);
  }
  if (backend == StagePipeline) {
    VARY(stage_space = 4);
    VARY(stage_handoff = StageHandoff::Atomic);
  }
  VARY(threads_per_block = 128);
}

struct FieldDice : Dice {
  using Dice::Dice;

  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(between(0, int64_t{limit} - 1)); }
  // Any enumerator up to `last`.
  template <class Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(between(0, static_cast<int64_t>(last)));
  }
  // Mostly short, since a check's time grows with the length.
  uint32_t log_n(uint32_t most) { return 1 + below(one_in(4) ? most : std::min(most, 12U)); }
};

void draw_workload(FieldDice& dice, uint32_t most_log_n, ButterflyConfig& c) {
  using enum ButterflyPrecision;
  c.op = dice.one_in(2) ? ButterflyOperator::Fft : dice.up_to(ButterflyOperator::XorZeta);
  c.log_n = dice.log_n(most_log_n);
  c.precision = dice.pick({Fp32, Fp32, Fp64, Fp16, Bf16});
  if (c.precision == Fp16 || c.precision == Bf16) c.accumulation = dice.up_to(ButterflyAccumulation::Fp32);
  c.placement = dice.up_to(ButterflyPlacement::OutOfPlace);
  c.batch = c.log_n > 12 ? 1 + dice.below(2) : dice.pick({1, 2, 5, 19});
  c.element_stride = dice.pick({1, 1, 1, 2, 3});
  if (dice.one_in(3)) c.batch_stride = (c.element_stride << c.log_n) + dice.below(9);
  c.inverse = dice.one_in(2);
  c.normalize_inverse = !dice.one_in(3);
  if (c.op != ButterflyOperator::Structured2x2) return;
  c.stage_matrices.resize(dice.one_in(2) ? 1 : c.log_n);
  for (ButterflyMatrix2x2& matrix : c.stage_matrices) {
    const double angle = dice.below(628) / 100.0;
    matrix = {std::cos(angle), -0.875 * std::sin(angle), 1.125 * std::sin(angle), std::cos(angle)};
  }
}

FftBoundaryMapping draw_boundary(FieldDice& dice, bool is_fft) {
  if (!is_fft) return {};
  return {dice.up_to(CrossTwiddleMode::Recurrence), dice.up_to(DirectBoundary::PrefixTiledTranspose)};
}

void draw_reordering(FieldDice& dice, ButterflyConfig& c) {
  const bool is_fft = c.op == ButterflyOperator::Fft;
  const FftBoundaryMapping boundary = draw_boundary(dice, is_fft);
  c.cross_twiddle = boundary.cross_twiddle;
  c.direct_boundary = boundary.layout;
  c.reorder_columns = dice.pick({0, 1, 3, 8});
  for (uint32_t* threads : {&c.prefix_threads, &c.suffix_threads}) *threads = dice.pick({0, 0, 64, 256});
  for (uint32_t* ept : {&c.prefix_ept, &c.suffix_ept}) *ept = dice.pick({0, 2, 4, 16});
  for (uint32_t* units : {&c.prefix_units_per_cta, &c.suffix_units_per_cta}) *units = dice.pick({0, 0, 2, 4});
  if (!is_fft || dice.one_in(2)) return;
  for (uint32_t left = c.log_n; left > 0; left -= c.stage_partition.back()) {
    if (left < c.log_n) c.boundaries.push_back(draw_boundary(dice, is_fft));
    if (left < c.log_n && dice.one_in(3)) c.boundaries.back() = {.residency = FftBoundaryResidency::Fused};
    c.stage_partition.push_back(std::min(left, 2 + dice.below(6)));
  }
}

ButterflyConfig draw_butterflies(FieldDice& dice, uint32_t most_log_n) {
  ButterflyConfig c;
  draw_workload(dice, most_log_n, c);
  c.backend = dice.up_to(ButterflyBackend::StagePipeline);
  c.compute_unit = dice.up_to(ComputeUnit::Radix8);
  c.local_exchange = dice.up_to(LocalExchange::WarpRegister);
  c.shared_layout = dice.up_to(cuntt::SharedLayout::XorSwizzle);
  c.stage_space = dice.pick({0, 0, 1, 2, 4, 8});
  c.stage_handoff = dice.up_to(StageHandoff::NamedBarrier);
  c.pipeline_warps = dice.pick({4, 6, 8, 16});
  c.tile_threads = dice.pick({64, 96, 128, 256, 512});
  c.warp_stages = dice.below(std::min(c.log_n, 8U) + 1);
  // At most four stages are left to launches of their own, each of which is one more kernel to compile.
  const bool is_staged = c.backend == ButterflyBackend::Hierarchical;
  c.local_stages = is_staged ? c.log_n - dice.below(std::min(c.log_n, 5U)) : dice.below(c.log_n);
  if (c.op == ButterflyOperator::Fft) {
    c.complex_multiply = dice.up_to(ComplexMultiply::Gauss3);
    c.fft_core = dice.one_in(3) ? FftCore::Scalar : dice.up_to(FftCore::WmmaDft8);
  }
  if (c.fft_core == FftCore::WmmaDft8) {
    c.precision = ButterflyPrecision::Fp16Fp32;
    c.accumulation = ButterflyAccumulation::Native;
  }
  if (c.backend == ButterflyBackend::OnlineReorder) draw_reordering(dice, c);
  return c;
}

PlanConfig draw_ntt(FieldDice& dice, uint32_t most_log_n) {
  PlanConfig c;
  c.backend = dice.up_to(Backend::StagePipeline);
  c.log_n = dice.log_n(c.backend == Backend::Baseline ? std::min(most_log_n, 8U) : most_log_n);
  c.batch = c.log_n > 12 ? 1 : dice.pick({1, 3, 18});
  c.modulus = dice.pick<uint64_t>({kDefaultModulus, kRoomyModulus, 998244353, 2013265921, 0xffffffff00000001});
  c.word_bits = c.modulus <= UINT32_MAX && !dice.one_in(3) ? 32 : 64;
  c.inverse = dice.one_in(2);
  c.stage_space = dice.pick({0, 0, 1, 2, 4, 8});
  c.stage_handoff = dice.up_to(StageHandoff::NamedBarrier);
  c.n1_log = dice.below(c.log_n);
  c.rows_per_block = dice.pick({0, 1, 2, 4, 5});
  c.threads_per_block = dice.pick({0, 64, 128, 512});
  c.compute_unit = dice.up_to(ComputeUnit::Radix8);
  c.cross_twiddle_placement = dice.up_to(CrossTwiddlePlacement::FusedBarrett);
  c.modular_multiply = dice.up_to(ModularMultiply::Barrett);
  c.output_order = dice.up_to(OutputOrder::BitReversed);
  return c;
}

constexpr int64_t kMostElementSteps = 256;

// Kernels are unrolled, so a long tile on few threads can take NVRTC a minute.
bool is_quick_to_compile(const engine::Blueprint& blueprint) {
  return std::all_of(blueprint.schedule.launches.begin(), blueprint.schedule.launches.end(), [](const auto& launch) {
    int64_t steps = 0;
    for (const engine::StagePlan& stage : launch.passes[0].stages) steps += stage.layout.items * stage.layout.radix;
    return steps * launch.options.teams <= kMostElementSteps * launch.options.threads;
  });
}

}  // namespace

std::vector<Variation> field_variations() {
  std::vector<Variation> all;
  for (int b = 0; b <= static_cast<int>(ButterflyBackend::StagePipeline); ++b) vary_backend(all, ButterflyBackend{b});
  for (int b = 0; b <= static_cast<int>(Backend::StagePipeline); ++b) vary_backend(all, Backend{b});
  return all;
}

std::vector<Configuration> cufftdx_configurations() {
  const auto on = [](ButterflyBackend backend, uint32_t log_n, FftCore core) -> Configuration {
    return ButterflyConfig{.op = ButterflyOperator::Fft,
                           .log_n = log_n,
                           .batch = 3,
                           .backend = backend,
                           .local_stages = 0,
                           .reorder_columns = 4,
                           .fft_core = core};
  };
  return {on(ButterflyBackend::TemporalTile, 8, FftCore::CufftDxBlock),
          on(ButterflyBackend::TemporalTile, 8, FftCore::CufftDxDirect),
          on(ButterflyBackend::OnlineReorder, 13, FftCore::CufftDxDirect),
          on(ButterflyBackend::OnlineReorder, 13, FftCore::CufftDxResident)};
}

std::vector<Configuration> legal_configurations(size_t count, uint64_t seed, uint32_t most_log_n,
                                                const engine::DeviceSpec& spec, std::vector<std::string>& refusals) {
  FieldDice dice(seed);
  std::vector<Configuration> legal;
  while (legal.size() < count) {
    const Configuration drawn =
        dice.one_in(4) ? Configuration(draw_ntt(dice, most_log_n)) : draw_butterflies(dice, most_log_n);
    try {
      if (is_quick_to_compile(preview(drawn, spec))) legal.push_back(drawn);
    } catch (const engine::Error& error) {
      if (error.fault() != engine::Fault::bad_request) throw;
      refusals.emplace_back(error.what());
    }
  }
  return legal;
}

}  // namespace wingbeat::testing
