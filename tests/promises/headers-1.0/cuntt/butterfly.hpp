#pragma once
#include <vector>
#include "cuntt/butterfly_config.hpp"
#if __has_include(<cuda_runtime_api.h>) && __has_include(<crt/host_defines.h>) && __has_include(<nv/target>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#define CUNTT_HAS_HALVES
#else
struct __half;
struct __nv_bfloat16;
#endif
namespace cuntt {
using Fp16 = __half;
using Bf16 = __nv_bfloat16;
namespace detail {
template <class Half>
struct HalfPair;
#ifdef CUNTT_HAS_HALVES
#undef CUNTT_HAS_HALVES
template <class Half>
struct alignas(4) HalfPair {
  Half real;
  Half imag;
};
#endif
}
using Complex16 = detail::HalfPair<Fp16>;
using ComplexBf16 = detail::HalfPair<Bf16>;
struct alignas(8) Complex32 {
  float real;
  float imag;
};
struct alignas(16) Complex64 {
  double real;
  double imag;
};
namespace detail {
struct ValueType {
  ButterflyPrecision scalar;
  bool is_complex;
};
constexpr ValueType type_of(const Fp16*) { return {ButterflyPrecision::Fp16, false}; }
constexpr ValueType type_of(const Bf16*) { return {ButterflyPrecision::Bf16, false}; }
constexpr ValueType type_of(const float*) { return {ButterflyPrecision::Fp32, false}; }
constexpr ValueType type_of(const double*) { return {ButterflyPrecision::Fp64, false}; }
constexpr ValueType type_of(const Complex16*) { return {ButterflyPrecision::Fp16, true}; }
constexpr ValueType type_of(const ComplexBf16*) { return {ButterflyPrecision::Bf16, true}; }
constexpr ValueType type_of(const Complex32*) { return {ButterflyPrecision::Fp32, true}; }
constexpr ValueType type_of(const Complex64*) { return {ButterflyPrecision::Fp64, true}; }
constexpr ValueType type_of(const std::uint32_t*) { return {ButterflyPrecision::Uint32, false}; }
}
struct ButterflyStats {
  double h2d_ms = 0;
  double kernel_ms = 0;
  double d2h_ms = 0;
  double transforms_per_second = 0;
  double butterflies_per_second = 0;
  double points_per_second = 0;
};
class CUNTT_API ButterflyPlan : public detail::PlanBase {
 public:
  explicit ButterflyPlan(ButterflyConfig config);
  const ButterflyConfig& config() const noexcept { return config_; }
  void execute_async(const Fp16* input, Fp16* output) const { submit(input, output); }
  void execute_async(const Bf16* input, Bf16* output) const { submit(input, output); }
  void execute_async(const float* input, float* output) const { submit(input, output); }
  void execute_async(const double* input, double* output) const { submit(input, output); }
  void execute_async(const Complex16* input, Complex16* output) const { submit(input, output); }
  void execute_async(const ComplexBf16* input, ComplexBf16* output) const { submit(input, output); }
  void execute_async(const Complex32* input, Complex32* output) const { submit(input, output); }
  void execute_async(const Complex64* input, Complex64* output) const { submit(input, output); }
  void execute_async(const std::uint32_t* input, std::uint32_t* output) const { submit(input, output); }
  template <class Value>
  ButterflyStats execute(const std::vector<Value>& input, std::vector<Value>& output, std::uint32_t warmup = 1,
                         std::uint32_t repeat = 1) const {
    std::vector<Value> result(input.size());
    const ButterflyStats stats =
        run(detail::type_of(input.data()), input.data(), result.data(), input.size(), warmup, repeat);
    output.swap(result);
    return stats;
  }
 private:
  template <class Value>
  void submit(const Value* input, Value* output) const {
    enqueue(detail::type_of(input), input, output);
  }
  void enqueue(detail::ValueType type, const void* input, void* output) const;
  ButterflyStats run(detail::ValueType type, const void* input, void* output, std::size_t count, std::uint32_t warmup,
                     std::uint32_t repeat) const;
  ButterflyConfig config_;
};
CUNTT_API void reference_fwht(std::vector<float>& values, bool inverse = false, bool normalize_inverse = true);
CUNTT_API void reference_fwht(std::vector<double>& values, bool inverse = false, bool normalize_inverse = true);
CUNTT_API void reference_fft(std::vector<Complex32>& values, bool inverse = false, bool normalize_inverse = true);
CUNTT_API void reference_fft(std::vector<Complex64>& values, bool inverse = false, bool normalize_inverse = true);
CUNTT_API void reference_subset_zeta(std::vector<std::uint32_t>& values, bool inverse = false);
CUNTT_API void reference_superset_zeta(std::vector<std::uint32_t>& values, bool inverse = false);
CUNTT_API void reference_xor_zeta(std::vector<std::uint32_t>& values, bool inverse = false);
CUNTT_API void reference_structured_2x2(std::vector<float>& values, const std::vector<ButterflyMatrix2x2>& matrices,
                                        bool inverse = false);
CUNTT_API void reference_structured_2x2(std::vector<double>& values, const std::vector<ButterflyMatrix2x2>& matrices,
                                        bool inverse = false);
}
