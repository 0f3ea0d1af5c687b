// The cuButterfly API for cyclic number-theoretic transforms, as C++17.
//
//   cuntt::PlanConfig config;
//   config.auto_select = true;
//   cuntt::Plan(config).execute(input, output);
#pragma once

#include <vector>

#include "cuntt/common.hpp"

#if __has_include(<cuda_runtime_api.h>) && __has_include(<crt/host_defines.h>)
#include <cuda_runtime_api.h>
#endif

namespace cuntt {

// It has roots for log_n up to 18.
inline constexpr std::uint64_t kDefaultModulus = 1152921504606584833ULL;

enum class Backend { Baseline, Tile256, Hybrid2D, CompactStage, StagePipeline, Merge256 = Hybrid2D };
enum class OutputOrder { Natural, BitReversed };
// FusedBarrett is an older way to ask for Fused with ModularMultiply::Barrett.
enum class CrossTwiddlePlacement { FirstPass, SecondPass, Fused, FusedBarrett };
enum class ModularMultiply { Shoup, Barrett };

CUNTT_API const char* backend_name(Backend value) noexcept;
CUNTT_API Backend parse_backend(const std::string& name);
CUNTT_API const char* output_order_name(OutputOrder value) noexcept;
CUNTT_API OutputOrder parse_output_order(const std::string& name);
CUNTT_API const char* cross_twiddle_placement_name(CrossTwiddlePlacement value) noexcept;
CUNTT_API CrossTwiddlePlacement parse_cross_twiddle_placement(const std::string& name);
CUNTT_API const char* modular_multiply_name(ModularMultiply value) noexcept;
CUNTT_API ModularMultiply parse_modular_multiply(const std::string& name);

// A zero is chosen by the plan.
struct PlanConfig {
  std::uint32_t log_n = 16;
  std::size_t batch = 1;
  std::uint64_t modulus = kDefaultModulus;
  bool inverse = false;
  Backend backend = Backend::Tile256;
  std::uint32_t stage_space = 0;
  StageHandoff stage_handoff = StageHandoff::NamedBarrier;
  std::uint32_t n1_log = 0;
  std::uint32_t rows_per_block = 0;
  std::uint32_t threads_per_block = 0;
  ComputeUnit compute_unit = ComputeUnit::Auto;
  std::uint32_t word_bits = 64;
  CrossTwiddlePlacement cross_twiddle_placement = CrossTwiddlePlacement::Fused;
  ModularMultiply modular_multiply = ModularMultiply::Shoup;
  OutputOrder output_order = OutputOrder::Natural;
  bool auto_select = false;  // Wingbeat's own planner chooses, in place of the backend and its fields.
  bool auto_allocate_workspace = true;
};

// The kernel time is that of one repeat. End to end adds both copies to it.
struct RunStats {
  double h2d_ms = 0;
  double kernel_ms = 0;
  double d2h_ms = 0;
  double kernel_ntt_per_second = 0;
  double end_to_end_ntt_per_second = 0;
  double kernel_points_per_second = 0;
};

// Movable, and not copyable. detail::PlanBase has the members for sizes, the stream and the workspace.
class CUNTT_API Plan : public detail::PlanBase {
 public:
  explicit Plan(PlanConfig config);

  // With what the plan chose filled in.
  const PlanConfig& config() const noexcept { return config_; }
  std::size_t points_per_transform() const noexcept { return std::size_t{1} << config_.log_n; }

  // These take separate device arrays of word_bits words, and only enqueue. Each word is taken modulo p.
  void execute_async(const std::uint32_t* input, std::uint32_t* output) const;
  void execute_async(const std::uint64_t* input, std::uint64_t* output) const;

  // Checks that the input is reduced, then copies, times and waits. It serves both word widths.
  RunStats execute(const std::vector<std::uint64_t>& input, std::vector<std::uint64_t>& output,
                   std::uint32_t warmup = 1, std::uint32_t repeat = 1) const;

 private:
  PlanConfig config_;
};

CUNTT_API std::uint64_t mod_pow(std::uint64_t base, std::uint64_t exponent, std::uint64_t modulus);
CUNTT_API bool is_prime(std::uint64_t value);

// The root of order 2^log_n that plans use: a power of the least number that is not a square.
CUNTT_API std::uint64_t find_primitive_power_of_two_root(std::uint32_t log_n, std::uint64_t modulus);

// One transform on the CPU, in natural order. The inverse also divides by the length.
CUNTT_API void reference_ntt(std::vector<std::uint64_t>& values, std::uint64_t modulus, bool inverse = false);

}  // namespace cuntt
