// The ways worth trying to factor one axis: the algorithm, the lengths of its passes, and their radices.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/mapping/mapping.hpp"

namespace wingbeat::engine {

// The complex or real DFT that one axis comes down to.
struct Core {
  int64_t length = 1;
  bool is_real = false;
  bool has_neighbours = false;  // Another axis of the same transform has real lines to pair its own with.
  bool suits_half = false;      // An even length is worth trying with half(...) too.
  int64_t cosets = 1;           // A formula may leave this factor out, and then runs that many times.
};

struct FactoringLimits {
  int64_t tile_elements = 0;  // The most values that a block holds.
  int64_t unit_prime = 0;     // The largest prime whose unit fits a thread's registers.
  size_t breadth = 0;         // How many of each kind to keep.
  bool has_tensor_cores = false;
  int largest_cluster = 1;
  bool is_strided = false;  // The axis's lines lie side by side, so a tile needs many of them.
};

// search/space.hpp says what a factoring is.
std::vector<Formula> axis_factorings(const Core& core, const FactoringLimits& limits);

// The same for a right-angle transform of this many reals.
std::vector<Formula> right_angle_factorings(int64_t length, const FactoringLimits& limits);

// The same in a prime field, where a factor of `rough` goes as a convolution of `padded` points if that is not zero.
std::vector<Formula> field_factorings(int64_t length, int64_t rough, int64_t padded, const FactoringLimits& limits);

// The factorings whose first run is short enough to share the previous axis's pass.
std::vector<Formula> lopsided_factorings(int64_t length, const FactoringLimits& limits);

// Whether a complex DFT needs a convolution for some prime, and is too long for Bluestein's algorithm in one pass.
bool is_long_and_rough(int64_t length);

// Another such length, at least as long, all of whose mappings are by Bluestein's algorithm and so serve this one too.
// There are two in an octave.
int64_t typical_bluestein_length(int64_t length);

}  // namespace wingbeat::engine
