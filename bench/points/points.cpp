#include "bench/points/points.hpp"

#include <array>

#include "engine/device/cuda/nvrtc.hpp"

namespace wingbeat::bench {
namespace {

using namespace cuntt;
using Lengths = std::array<uint32_t, 3>;

constexpr Lengths kInOneBlock{8, 11, 14};
constexpr Lengths kInPasses{12, 16, 20};
constexpr Lengths kAnyLength{8, 14, 20};

double tolerance_of(const PlanConfig&) { return 0; }
double tolerance_of(const ButterflyConfig& c) { return c.precision == ButterflyPrecision::Fp16Fp32 ? 3e-3 : 1e-5; }

// Adds points that each differ from `base` by one change, in which the length is already set.
template <class Config>
struct Family {
  template <class Change>
  void add(const std::string& point, const Lengths& lengths, const Change& change) {
    for (const uint32_t log_n : lengths) {
      if (log_n > log_elements) continue;
      Config config = base;
      config.log_n = log_n;
      config.batch = size_t{1} << (log_elements - log_n);
      config.auto_allocate_workspace = false;
      change(config);
      all.push_back({name, point, log_n, config, tolerance_of(config)});
    }
  }

  void add_automatic() {
    add("auto-select", kAnyLength, [](Config& c) { c.auto_select = true; });
  }

  std::vector<Point>& all;
  uint32_t log_elements;
  std::string name;
  Config base;
};

template <class Config, class Value>
auto set(Value Config::*field, Value value) {
  return [=](Config& config) { config.*field = value; };
}

// Adds `backend` with its block shaped for the length, and then `change`.
template <class Change>
void add_on(Family<ButterflyConfig>& family, ButterflyBackend backend, const std::string& variant,
            const Change& change) {
  const bool is_one_block = backend == ButterflyBackend::TemporalTile || backend == ButterflyBackend::WarpHybrid;
  const Lengths& lengths = is_one_block                                 ? kInOneBlock
                           : backend == ButterflyBackend::StagePipeline ? kAnyLength
                                                                        : kInPasses;
  family.add(butterfly_backend_name(backend) + (variant.empty() ? "" : " " + variant), lengths,
             [&](ButterflyConfig& c) {
               c.backend = backend;
               c.tile_threads = c.log_n == kInOneBlock.back() ? 512 : 256;
               c.local_stages = backend == ButterflyBackend::OnlineReorder ? c.log_n / 2 : 10;
               c.reorder_columns = 0;
               c.compute_unit = backend == ButterflyBackend::StagePipeline ? ComputeUnit::Radix2 : ComputeUnit::Radix8;
               change(c);
             });
}

void add_backends(Family<ButterflyConfig>& family) {
  using enum ButterflyBackend;
  using C = ButterflyConfig;
  family.add_automatic();
  for (const ButterflyBackend backend : {TemporalTile, Hierarchical, OnlineReorder, WarpHybrid, StagePipeline}) {
    add_on(family, backend, "", [](C&) {});
  }
  add_on(family, TemporalTile, "warp-register", set(&C::local_exchange, LocalExchange::WarpRegister));
}

void add_fourier_points(Family<ButterflyConfig>& family) {
  using enum ButterflyBackend;
  using C = ButterflyConfig;
  family.add("cufft", kAnyLength, set(&C::backend, CuFft));
  add_on(family, TemporalTile, "radix2", set(&C::compute_unit, ComputeUnit::Radix2));
  add_on(family, TemporalTile, "radix4", set(&C::compute_unit, ComputeUnit::Radix4));
  add_on(family, TemporalTile, "gauss3", set(&C::complex_multiply, ComplexMultiply::Gauss3));
  add_on(family, TemporalTile, "xor-swizzle", set(&C::shared_layout, SharedLayout::XorSwizzle));
  add_on(family, TemporalTile, "thread-dft8", set(&C::fft_core, FftCore::ThreadDft8));
  add_on(family, TemporalTile, "cta-dft8", set(&C::fft_core, FftCore::CtaDft8));
  add_on(family, TemporalTile, "wmma-dft8", [](C& c) {
    c.fft_core = FftCore::WmmaDft8;
    c.precision = ButterflyPrecision::Fp16Fp32;
  });
  if (engine::why_no_cufftdx().empty()) {
    add_on(family, TemporalTile, "cufftdx-block", set(&C::fft_core, FftCore::CufftDxBlock));
    add_on(family, TemporalTile, "cufftdx-direct", set(&C::fft_core, FftCore::CufftDxDirect));
    add_on(family, OnlineReorder, "cufftdx-resident", set(&C::fft_core, FftCore::CufftDxResident));
  }
  add_on(family, OnlineReorder, "recurrence", set(&C::cross_twiddle, CrossTwiddleMode::Recurrence));
  for (const DirectBoundary layout : {DirectBoundary::TiledTranspose, DirectBoundary::PrefixTiledTranspose}) {
    add_on(family, OnlineReorder, direct_boundary_name(layout), set(&C::direct_boundary, layout));
  }
  for (const FftBoundaryResidency first : {FftBoundaryResidency::GlobalScratch, FftBoundaryResidency::Fused}) {
    add_on(family, OnlineReorder, std::string("three segments ") + fft_boundary_residency_name(first), [&](C& c) {
      c.stage_partition = {c.log_n / 4, c.log_n / 4, c.log_n / 2};
      c.boundaries = {{.residency = first}, {}};
    });
  }
  add_on(family, StagePipeline, "atomic", set(&C::stage_handoff, StageHandoff::Atomic));
}

void add_ntt_points(Family<PlanConfig>& family) {
  using enum Backend;
  family.add_automatic();
  for (const Backend backend : {Baseline, Tile256, Hybrid2D, CompactStage, StagePipeline}) {
    const bool suits_short_lengths = backend == Baseline || backend == StagePipeline;
    family.add(backend_name(backend), suits_short_lengths ? kAnyLength : kInPasses, [&](PlanConfig& c) {
      c.backend = backend;
      if (backend == CompactStage) c.output_order = OutputOrder::BitReversed;
    });
  }
  family.base.backend = Hybrid2D;
  for (const auto placement : {CrossTwiddlePlacement::FirstPass, CrossTwiddlePlacement::SecondPass}) {
    family.add(std::string("hybrid2d ") + cross_twiddle_placement_name(placement), kInPasses,
               set(&PlanConfig::cross_twiddle_placement, placement));
  }
  family.add("hybrid2d barrett", kInPasses, set(&PlanConfig::modular_multiply, ModularMultiply::Barrett));
}

}  // namespace

std::vector<Point> design_points(uint32_t log_elements) {
  using Op = ButterflyOperator;
  using Butterflies = Family<ButterflyConfig>;
  std::vector<Point> all;
  Butterflies fourier{all, log_elements, "fft fp32", {.op = Op::Fft}};
  add_backends(fourier);
  add_fourier_points(fourier);
  fourier.add("auto-select batch of one", kAnyLength, [](ButterflyConfig& c) {
    c.auto_select = true;
    c.batch = 1;
  });
  Butterflies hadamard{all, log_elements, "fwht fp32"};
  add_backends(hadamard);
  Butterflies{all, log_elements, "fft fp64", {.op = Op::Fft, .precision = ButterflyPrecision::Fp64}}.add_automatic();
  Butterflies{all, log_elements, "fwht bf16", {.precision = ButterflyPrecision::Bf16}}.add_automatic();
  Butterflies{all, log_elements, "subset-zeta uint32", {.op = Op::SubsetZeta}}.add_automatic();
  Family<PlanConfig> ntt{all, log_elements, "ntt 64", {.modulus = testing::kRoomyModulus}};
  add_ntt_points(ntt);
  return all;
}

}  // namespace wingbeat::bench
