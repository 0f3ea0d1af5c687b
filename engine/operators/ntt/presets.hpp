// The presets of field=. Callers' data depends on their roots, so none ever changes.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/math/natural.hpp"
#include "engine/math/prime_field.hpp"

namespace wingbeat::engine {

struct FieldPreset {
  std::string_view name;
  Natural prime;
  int two_adicity;
  uint64_t root;       // Of order 2^two_adicity, or zero where the generator gives it.
  uint64_t generator;  // Raised to (p - 1) / 2^two_adicity.
  bool is_standard;    // A FIPS standard, which fixes the whole transform and not only the root.
};

inline constexpr int64_t kStandardLength = 256;

inline constexpr Natural kBn254{{0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029}};
inline constexpr Natural kBls12381{{0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48}};

inline constexpr FieldPreset kFieldPresets[] = {
    {"goldilocks", kGoldilocks, 32, 1753635133440165772, 0, false},
    {"goldilocks-plonky2", kGoldilocks, 32, 7277203076849721926, 0, false},
    {"babybear", 2013265921, 27, 440564289, 0, false},
    {"babybear-sppark", 2013265921, 27, 137, 0, false},
    {"koalabear", 2130706433, 24, 1791270792, 0, false},
    {"bn254", kBn254, 28, 0, 5, false},
    {"bn254-halo2", kBn254, 28, 0, 7, false},
    {"bls12-381", kBls12381, 32, 0, 7, false},
    {"ml-kem", 3329, 8, 17, 0, true},
    {"ml-dsa", 8380417, 9, 1753, 0, true},
};

// Null if there is none of that name.
inline const FieldPreset* find_preset(std::string_view name) {
  for (const FieldPreset& preset : kFieldPresets) {
    if (preset.name == name) return &preset;
  }
  return nullptr;
}

inline bool is_standard_field(std::string_view name) {
  const FieldPreset* const preset = find_preset(name);
  return preset != nullptr && preset->is_standard;
}

}  // namespace wingbeat::engine
