// The workload half of a configuration, as problem text.
#pragma once

#include <string>

#include "cuntt/butterfly_config.hpp"
#include "cuntt/ntt.hpp"

namespace cuntt::detail {

// These types are narrowed after every stage.
inline bool is_narrow(ButterflyPrecision precision) {
  return precision == ButterflyPrecision::Fp16 || precision == ButterflyPrecision::Bf16;
}

// These check the workload's fields, and fill in those that follow from others.
std::string problem_text(ButterflyConfig& config);
std::string problem_text(PlanConfig& config);

// The in-place scaling that turns an unnormalised inverse into the configuration's.
std::string scaling_text(const ButterflyConfig& config);

void check_matrices(const std::vector<ButterflyMatrix2x2>& matrices, uint32_t log_n);
void check_modulus(uint64_t modulus, uint32_t log_n);
void check_reduced(const std::vector<uint64_t>& values, uint64_t modulus);

}  // namespace cuntt::detail
