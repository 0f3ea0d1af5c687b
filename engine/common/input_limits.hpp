// The most that the library takes from its user. docs/limits.md lists these, with those of engine/npy/ and the
// cache. A later release may raise one, and may not lower it.
#pragma once

#include <cstddef>

namespace wingbeat::engine {

inline constexpr size_t kMaxRank = 8;
inline constexpr size_t kMaxBatchAxes = 8;
inline constexpr int kLog2MaxLength = 30;
// Bounds the elements of a whole batch, each stride, and the elements that a side spans. With elements of up to 16
// bytes, byte counts fit 63 bits. u256 gets half as many.
inline constexpr int kLog2MaxElements = 58;
inline constexpr size_t kMaxModuli = 1024;
// One tile holds all the cosets that `interpolate` evaluates on.
inline constexpr int kMaxInterpolatedCosets = 64;
inline constexpr size_t kMaxWindowValues = size_t{1} << kLog2MaxLength;
// The word products that root=smallest may take, over all moduli: a few tenths of a second.
inline constexpr double kMostSmallestRootWork = 1 << 26;

// Room for the most moduli and their roots, each of 255 bits in decimal.
inline constexpr size_t kMaxProblemBytes = size_t{256} << 10;
inline constexpr size_t kMaxMappingBytes = 4096;
inline constexpr size_t kMaxCodeBytes = size_t{1} << 20;

inline constexpr size_t kMaxManifestBytes = size_t{64} << 20;
inline constexpr size_t kMaxManifestProblems = 100'000;
inline constexpr size_t kMaxTuningBytes = size_t{32} << 20;
inline constexpr size_t kMaxTuningEntries = 200'000;  // More than those bytes have room for.
inline constexpr int kMaxTuningDepth = 16;

}  // namespace wingbeat::engine
