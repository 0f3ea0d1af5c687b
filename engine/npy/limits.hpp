// The most that a file may claim. docs/limits.md lists these.
#pragma once

#include <cstddef>

namespace wingbeat::npy {

inline constexpr size_t kMaxHeaderBytes = size_t{1} << 20;
inline constexpr size_t kMaxDimensions = 64;  // As in NumPy.
inline constexpr int kLog2MaxElements = 48;   // Leaves room for padding and wider types in 63 bits.

}  // namespace wingbeat::npy
