// The workload half of a configuration, as problem text.
#include "engine/api/cuntt/design.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

#include "engine/math/prime_field.hpp"

namespace cuntt::detail {
namespace {

using Op = ButterflyOperator;
using Precision = ButterflyPrecision;

constexpr uint64_t kMaxElements = uint64_t{1} << 58;

// The elements from the first to the last of `count` runs of `length`.
uint64_t span_of(uint64_t count, uint64_t stride, uint64_t length) {
  uint64_t start = 0;
  if (stride > kMaxElements || __builtin_mul_overflow(count - 1, stride, &start) || start > kMaxElements - length) {
    throw std::overflow_error("the data would span over 2^58 elements: use a smaller batch or smaller strides");
  }
  return start + length;
}

void check_shape(uint32_t log_n, size_t batch) {
  require_range("log_n", log_n, 1, kMaxLogN);
  if (batch == 0) reject("batch must be positive");
  span_of(batch, uint64_t{1} << log_n, uint64_t{1} << log_n);
}

bool is_zeta(Op op) { return op == Op::SubsetZeta || op == Op::SupersetZeta || op == Op::XorZeta; }

void resolve_types(ButterflyConfig& config) {
  require_known("op", butterfly_operator_name(config.op));
  require_known("precision", butterfly_precision_name(config.precision));
  require_known("accumulation", butterfly_accumulation_name(config.accumulation));
  require_known("placement", butterfly_placement_name(config.placement));
  if (is_zeta(config.op)) config.precision = Precision::Uint32;
  if (config.precision == Precision::Uint32 && !is_zeta(config.op)) {
    reject("precision uint32 is for the zeta operators: give {} a float", butterfly_operator_name(config.op));
  }
  if (config.precision == Precision::Fp16Fp32 && config.op != Op::Fft) reject("precision fp16-fp32 is for fft alone");
  if (config.accumulation == ButterflyAccumulation::Fp32 && !is_narrow(config.precision)) {
    reject("accumulation fp32 needs precision fp16 or bf16, not {}", butterfly_precision_name(config.precision));
  }
}

std::string_view type_text(Precision precision) {
  constexpr std::array<std::string_view, 6> kTypes{"f16", "bf16", "f32", "f64", "f32", "u32"};
  return kTypes.at(static_cast<size_t>(precision));
}

std::string matrices_text(const ButterflyConfig& config) {
  if (config.op != Op::Structured2x2) {
    if (!config.stage_matrices.empty()) reject("stage_matrices is for structured-2x2 alone: leave it empty");
    return {};
  }
  check_matrices(config.stage_matrices, config.log_n);
  std::string text;
  for (const ButterflyMatrix2x2& m : config.stage_matrices)
    text += fmt::format("{}{},{},{},{}", text.empty() ? " matrices=" : ";", m.m00, m.m01, m.m10, m.m11);
  return text;
}

}  // namespace

void check_matrices(const std::vector<ButterflyMatrix2x2>& matrices, uint32_t log_n) {
  if (matrices.size() != 1 && matrices.size() != log_n) {
    reject("there are {} stage matrices: give one, or one for each of the {} stages", matrices.size(), log_n);
  }
  for (const ButterflyMatrix2x2& m : matrices) {
    if (!std::isfinite(m.m00) || !std::isfinite(m.m01) || !std::isfinite(m.m10) || !std::isfinite(m.m11)) {
      reject("stage matrix {} has an entry that is not finite", &m - matrices.data());
    }
  }
}

void check_modulus(uint64_t modulus, uint32_t log_n) {
  if (!engine::is_odd_prime(engine::Natural(modulus))) reject("the modulus {} is not an odd prime", modulus);
  if (const auto most = static_cast<uint32_t>(std::countr_zero(modulus - 1)); log_n > most) {
    reject("the modulus {} has roots for log_n up to {}, not {}: choose a prime that is 1 modulo 2^log_n", modulus,
           most, log_n);
  }
}

void check_reduced(const std::vector<uint64_t>& values, uint64_t modulus) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= modulus) reject("coefficient {} is {}: reduce it modulo {}", i, values[i], modulus);
  }
}

std::string problem_text(ButterflyConfig& config) {
  resolve_types(config);
  check_shape(config.log_n, config.batch);
  if (config.element_stride == 0) reject("element_stride must be positive");
  const uint64_t length = uint64_t{1} << config.log_n;
  const uint64_t row = span_of(length, config.element_stride, 1);
  if (config.batch_stride == 0) config.batch_stride = row;
  span_of(config.batch, config.batch_stride, row);

  constexpr std::array kOperators{"hadamard", "fft", "subset-zeta", "superset-zeta", "structured", "subset-zeta"};
  std::string text = fmt::format("{0} {1} {2} batch={3} istride={4} ostride={4} idist={5} odist={5}",
                                 kOperators.at(static_cast<size_t>(config.op)), length, type_text(config.precision),
                                 config.batch, config.element_stride, config.batch_stride);
  if (config.inverse) text += " inverse";
  if (config.placement == ButterflyPlacement::InPlace) text += " inplace";
  if (config.inverse && !config.normalize_inverse && (config.op == Op::Fwht || config.op == Op::Fft)) {
    text += " norm=none";
  }
  if (config.precision == Precision::Fp16 && config.accumulation == ButterflyAccumulation::Native) {
    text += " compute=f16";
  }
  if (is_narrow(config.precision)) text += " round=stage";
  return text + matrices_text(config);
}

std::string scaling_text(const ButterflyConfig& config) {
  return fmt::format("fft 1 {0} batch={1}x2^{2} idist={3},{4} odist={3},{4} inplace scale={5}",
                     type_text(config.precision), config.batch, config.log_n, config.batch_stride,
                     config.element_stride, std::ldexp(1.0, -static_cast<int>(config.log_n)));
}

std::string problem_text(PlanConfig& config) {
  require_known("output_order", output_order_name(config.output_order));
  check_shape(config.log_n, config.batch);
  if (config.word_bits != 32 && config.word_bits != 64) reject("word_bits is {}: use 32 or 64", config.word_bits);
  if (config.word_bits == 32 && config.modulus > UINT32_MAX) {
    reject("the modulus {} does not fit word_bits 32: choose a smaller prime, or 64 bits", config.modulus);
  }
  check_modulus(config.modulus, config.log_n);
  return fmt::format("ntt 2^{} u{} batch={} modulus={}{}{}", config.log_n, config.word_bits, config.batch,
                     config.modulus, config.inverse ? " inverse" : "",
                     config.output_order == OutputOrder::BitReversed ? " oorder=reversed" : "");
}

}  // namespace cuntt::detail
