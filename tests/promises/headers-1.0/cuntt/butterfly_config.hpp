#pragma once
#include <vector>
#include "cuntt/common.hpp"
namespace cuntt {
enum class ButterflyOperator { Fwht, Fft, SubsetZeta, SupersetZeta, Structured2x2, XorZeta };
enum class ButterflyPrecision { Fp16, Bf16, Fp32, Fp64, Fp16Fp32, Uint32 };
enum class ButterflyAccumulation { Native, Fp32 };
enum class ButterflyPlacement { InPlace, OutOfPlace };
enum class ButterflyBackend { TemporalTile, Hierarchical, OnlineReorder, WarpHybrid, StagePipeline, CuFft };
enum class ComplexMultiply { FourMul, Gauss3 };
enum class CrossTwiddleMode { Table, Recurrence };
enum class DirectBoundary { Strided, TiledTranspose, PrefixTiledTranspose };
enum class FftBoundaryResidency { GlobalScratch, Fused };
enum class LocalExchange { SharedMemory, WarpRegister };
enum class SharedLayout { Linear, XorSwizzle };
enum class FftCore {
  Scalar,
  ThreadDft8,
  CtaDft8,
  WmmaDft8,
  CufftDxBlock,
  CufftDxDirect,
  CufftDxResident,
  TurboFftGenerated
};
CUNTT_API const char* butterfly_operator_name(ButterflyOperator value) noexcept;
CUNTT_API ButterflyOperator parse_butterfly_operator(const std::string& name);
CUNTT_API const char* butterfly_precision_name(ButterflyPrecision value) noexcept;
CUNTT_API ButterflyPrecision parse_butterfly_precision(const std::string& name);
CUNTT_API const char* butterfly_accumulation_name(ButterflyAccumulation value) noexcept;
CUNTT_API ButterflyAccumulation parse_butterfly_accumulation(const std::string& name);
CUNTT_API const char* butterfly_placement_name(ButterflyPlacement value) noexcept;
CUNTT_API ButterflyPlacement parse_butterfly_placement(const std::string& name);
CUNTT_API const char* butterfly_backend_name(ButterflyBackend value) noexcept;
CUNTT_API ButterflyBackend parse_butterfly_backend(const std::string& name);
CUNTT_API const char* complex_multiply_name(ComplexMultiply value) noexcept;
CUNTT_API ComplexMultiply parse_complex_multiply(const std::string& name);
CUNTT_API const char* cross_twiddle_mode_name(CrossTwiddleMode value) noexcept;
CUNTT_API CrossTwiddleMode parse_cross_twiddle_mode(const std::string& name);
CUNTT_API const char* direct_boundary_name(DirectBoundary value) noexcept;
CUNTT_API DirectBoundary parse_direct_boundary(const std::string& name);
CUNTT_API const char* fft_boundary_residency_name(FftBoundaryResidency value) noexcept;
CUNTT_API FftBoundaryResidency parse_fft_boundary_residency(const std::string& name);
CUNTT_API const char* local_exchange_name(LocalExchange value) noexcept;
CUNTT_API LocalExchange parse_local_exchange(const std::string& name);
CUNTT_API const char* shared_layout_name(SharedLayout value) noexcept;
CUNTT_API SharedLayout parse_shared_layout(const std::string& name);
CUNTT_API const char* fft_core_name(FftCore value) noexcept;
CUNTT_API FftCore parse_fft_core(const std::string& name);
struct ButterflyMatrix2x2 {
  double m00 = 1;
  double m01 = 0;
  double m10 = 0;
  double m11 = 1;
};
struct FftSegmentMapping {
  FftCore core = FftCore::Scalar;
  LocalExchange exchange = LocalExchange::SharedMemory;
  std::uint32_t threads = 0;
  std::uint32_t ept = 8;
};
struct FftBoundaryMapping {
  CrossTwiddleMode cross_twiddle = CrossTwiddleMode::Table;
  DirectBoundary layout = DirectBoundary::Strided;
  FftBoundaryResidency residency = FftBoundaryResidency::GlobalScratch;
};
struct ButterflyConfig {
  ButterflyOperator op = ButterflyOperator::Fwht;
  ButterflyPrecision precision = ButterflyPrecision::Fp32;
  ButterflyAccumulation accumulation = ButterflyAccumulation::Native;
  ButterflyPlacement placement = ButterflyPlacement::OutOfPlace;
  std::uint32_t log_n = 8;
  std::vector<ButterflyMatrix2x2> stage_matrices;
  std::size_t batch = 1;
  std::size_t batch_stride = 0;
  std::size_t element_stride = 1;
  bool inverse = false;
  bool normalize_inverse = true;
  ButterflyBackend backend = ButterflyBackend::StagePipeline;
  bool auto_select = false;
  bool auto_allocate_workspace = true;
  std::vector<std::uint32_t> stage_partition;
  std::vector<FftSegmentMapping> segment_mappings;
  std::vector<FftBoundaryMapping> boundaries;
  std::vector<FftSegmentMapping> execution_group_mappings;
  std::uint32_t stage_space = 0;
  StageHandoff stage_handoff = StageHandoff::NamedBarrier;
  std::uint32_t tile_threads = 128;
  std::uint32_t prefix_threads = 0;
  std::uint32_t suffix_threads = 0;
  std::uint32_t prefix_ept = 8;
  std::uint32_t suffix_ept = 8;
  std::uint32_t prefix_units_per_cta = 0;
  std::uint32_t suffix_units_per_cta = 0;
  std::uint32_t local_stages = 10;
  std::uint32_t reorder_columns = 1;
  std::uint32_t warp_stages = 5;
  std::uint32_t pipeline_warps = 8;
  ComputeUnit compute_unit = ComputeUnit::Radix2;
  ComplexMultiply complex_multiply = ComplexMultiply::FourMul;
  CrossTwiddleMode cross_twiddle = CrossTwiddleMode::Table;
  DirectBoundary direct_boundary = DirectBoundary::Strided;
  LocalExchange local_exchange = LocalExchange::SharedMemory;
  SharedLayout shared_layout = SharedLayout::Linear;
  FftCore fft_core = FftCore::Scalar;
};
struct ButterflyCapability {
  ButterflyBackend backend = ButterflyBackend::TemporalTile;
  std::uint32_t min_log_n = 0;
  std::uint32_t max_log_n = 0;
  bool radix2 = false;
  bool radix4 = false;
  bool radix8 = false;
  bool warp_register = false;
  bool fft_thread_dft8 = false;
  bool fft_cta_dft8 = false;
  bool fft_wmma_dft8 = false;
  bool fft_four_mul = false;
  bool fft_gauss3 = false;
  bool fp32 = false;
  bool fp64 = false;
  bool fp16_fp32 = false;
  bool uint32 = false;
  bool in_place = false;
  bool strided_layout = false;
  std::string constraint;
};
CUNTT_API std::vector<ButterflyCapability> butterfly_capabilities();
}
