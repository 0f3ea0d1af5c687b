// Seeded inputs for an ntt.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/problem/problem.hpp"
#include "tests/support/modular.hpp"

namespace wingbeat::testing {

enum class ResidueKind {
  uniform,
  extremes,   // Drawn from 0, 1 and p - 1.
  largest,    // All p - 1.
  any_words,  // Residues with other words among them, here a few and there many: p, the ends of both ranges, and any.
};

// The limits for scramble_below() that keep each limb of a residue, and so the residue, under `modulus`.
Limbs limb_limits(const Limbs& modulus);

// Residues are reduced by each row's own modulus, or by the least one where rows may share inputs.
std::vector<double> seeded_residues(const engine::Problem& problem, uint64_t seed, ResidueKind kind);

}  // namespace wingbeat::testing
