// What a launch passes to its kernel. The host fills in this same struct.
#pragma once

namespace wb {

inline constexpr int kMaxFactors = 20;
inline constexpr int kAliases = 8;
inline constexpr int kUserArguments = 8;
inline constexpr int kMostFields = 12;
inline constexpr int kClearedPieceBytes = 16;

// A prime field's tables open with the field itself, and these constants follow it.
inline constexpr int kProductDivisorByte = 96;  // What a product of two plain residues divides by, as a factor.
inline constexpr int kInverseByte = 128;        // The inverse of p modulo 2^64.
inline constexpr int kDivisorByte = 160;        // -p, and the word's range over p. For 256 bits, the quotient's length.
inline constexpr int kMultipleByte = 192;       // A multiple of p that reaches the top bit of the caller's word.
inline constexpr int kOneByte = 224;            // 1 and 2^32, prepared as factors.
inline constexpr int kHalfRangeByte = 240;

inline constexpr int kRowAxes = 8;

// A negative size in a view stands for `LaunchSizes::lengths[~size]`, which is known only at launch.
enum LaunchLength { kInputLength = ~0, kOutputLength = ~1, kFilterTurn = ~2 };

// Sizes that vary between the plans that share a kernel. Pairs are the input's and the output's, in elements.
struct LaunchSizes {
  unsigned long long reciprocals[kRowAxes];  // Of the extents: floor((2^64 - 1) / extent).
  long long distances[2][kRowAxes];
  unsigned extents[kRowAxes];  // The batch's axes, the fastest first.
  int pitches[2];
  int columns;         // In all the strips of one line.
  int allowed_vector;  // The width and the rows' alignment suit any vector of columns that divides this.
  int lengths[3];
};

struct Arguments {
  const void* source;
  void* target;
  void* fifo;
  // Copies of the tables' address, and of zero, which the compiler cannot know to be equal. Each stage uses its own, or
  // else ptxas would hold one stage's table entries and addresses in registers for a later stage, and spill for it.
  const void* tables[kAliases];
  unsigned zeros[kAliases];
  unsigned* counters;
  long long batch;
  unsigned groups;
  unsigned lag;        // How many groups each joined pass trails the one before it.
  unsigned slots;      // How many groups the FIFO holds.
  unsigned ahead;      // How many groups in front of itself a block prefetches.
  const void* filter;  // A convolution's, prepared.
  unsigned filter_rows;
  unsigned pieces_to_clear;  // If not zero, the launch does nothing but clear so many from `counters` on.
  unsigned first_blocks;     // How many start at once.
  // The scale factors in both precisions, so that no kernel has to convert one. Each cache line of arguments that a
  // kernel reads adds to a short launch's time, so these lie beside the others that most kernels need.
  float narrow_factors[kMaxFactors];
  double wide_factors[kMaxFactors];
  void* statistics;
  bool only_resets_statistics;
  int exponent_bits;  // Of an emulated float.
  int mantissa_bits;
  void* scales;
  void* peaks;
  // For the caller's own code. A scalar is its bits.
  void* pointers[kUserArguments];
  unsigned long long scalars[kUserArguments];
};

// Only the kernels that need the sizes take them, since a launch costs the host more for each byte.
struct SizedArguments : Arguments {
  LaunchSizes sizes;
};

// For the kernels of a plan with several fields on a side. Pairs are the input's and the output's.
struct FieldArguments : SizedArguments {
  long long field_starts[2][kMostFields];  // In scalars from the side's first field.
  bool fields_align_alike[2];              // Whether those distances are whole numbers of the widest access.
};

// The compiler leaves one of these in a kernel's binary for each pointer or scalar that the caller's code reads by a
// written-out number. The host finds them by their tag, and checks each execution's arguments against them.
struct ArgumentRead {
  unsigned char number;
  unsigned char scalar_bytes;  // Zero for a pointer.
  unsigned char is_integer;
  char tag[21] = "wingbeat: code reads";
};

}  // namespace wb
