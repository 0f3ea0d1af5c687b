// The views by number, for the planner and the starter kernels. Each names a struct in this folder.
#pragma once

namespace wb {

enum class ViewKind {
  zero_extended,
  centered,
  permuted,
  weighted,
  real_part,
  pairs,
  mirrored,
  hermitian,
  reversed,
  evens_then_odds,
  even_extension,
  odd_extension,
  sine_part,
  alternating,
  weighted_ends,
  folded_bins,
  opposite_pairs,
  dense_product,
  tensor_product,
  spread,
  window,
  halves,
  one_sided,
  skew_turned,
  band,
  conjugated,
  turned,  // The last that starter kernels have.
  overlapped,
};

}  // namespace wb
