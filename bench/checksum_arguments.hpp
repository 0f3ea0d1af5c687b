// What the host passes to checksum_kernel.cuh. Offsets and counts are in scalars.
#pragma once

namespace wingbeat::bench {

inline constexpr int kChecksumThreads = 256;

enum class Task { fill, sum_input, compare_output };
enum class Stored { f16, bf16, f32, f64, u32, u64 };  // A u256 is four u64.

// Row-major dimensions, enough for rank 8 with real and imaginary parts.
struct Strides {
  int count;
  long long extent[9];
  long long stride[9];
};

struct ChecksumArguments {
  Task task;
  Stored type;
  long long items;  // Shared out among the threads of all blocks.
  long long blocks;
  void* data;
  long long first;                  // Where filling starts.
  unsigned long long limits[4];     // The input's integer at offset i is under limits[i mod 4], unless that is zero.
  unsigned long long flipped_bits;  // Then these are inverted, which makes it no residue.
  bool is_signed;

  // Of an ntt, whose sums are taken mod p, an element of `limbs` scalars for each item. Otherwise there are none.
  const unsigned long long* moduli;  // Four limbs each.
  int modulus_count;
  int limbs;

  Strides batch;
  Strides transform;
  long long transforms;
  long long groups;
  long long scalars_per_transform;

  // One sum for each item, as high + low: written by sum_input, read by compare_output, for which `low` may be null.
  // For integers, `high` holds the bits of a wrapping sum, or the limbs of a residue.
  double* high;
  double* low;
  double scale;     // Multiplies what compare_output reads.
  double* squares;  // For each block, the squared difference and the squared size.
};

}  // namespace wingbeat::bench
