// The stored types, converted by arithmetic on their definitions rather than by the codelets' bit tricks.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

// All ones is a NaN in every stored float.
inline constexpr std::byte kPoison{0xff};

// Here a u256 counts as four scalars, its limbs.
inline int limbs_in(engine::Scalar type) { return type == engine::Scalar::u256 ? 4 : 1; }
inline int scalar_bytes(engine::Scalar type) { return engine::bytes_of(type) / limbs_in(type); }

// No double equals every u64, so an integer of either width travels in the double that has its bits.
inline double carrying(engine::Scalar type, uint64_t word) {
  return std::bit_cast<double>(type == engine::Scalar::u32 ? word & UINT32_MAX : word);
}
inline std::vector<double> carried(const std::vector<uint64_t>& words, engine::Scalar type = engine::Scalar::u64) {
  std::vector<double> values(words.size());
  for (size_t i = 0; i < words.size(); ++i) values[i] = carrying(type, words[i]);
  return values;
}
inline uint64_t sign_bit_of(engine::Scalar type) { return uint64_t{1} << (8 * scalar_bytes(type) - 1); }

inline uint64_t word_in(double carrier) { return std::bit_cast<uint64_t>(carrier); }

// To nearest even, overflowing to infinity.
double rounded(engine::Scalar type, double value);

double read_scalar(engine::Scalar type, const std::byte* from);
void write_scalar(engine::Scalar type, std::byte* to, double value);

}  // namespace wingbeat::testing
