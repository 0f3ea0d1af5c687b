// The rules that a problem must keep, and the limits that make its index arithmetic safe in 64 bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

inline constexpr size_t kMaxTextBytes = 65536;
inline constexpr size_t kMaxRank = 8;
inline constexpr size_t kMaxBatchAxes = 8;
inline constexpr int kLog2MaxLength = 30;
// Bounds the elements of a whole batch, each stride, and the elements that a side spans. With elements of up to 16
// bytes, byte counts fit 63 bits. u256 gets half as many.
inline constexpr int kLog2MaxElements = 58;

// Rank, lengths and batch counts, each alone.
void validate_shape(const Problem& problem);

// All that does not depend on strides. Once this passes, packed strides can be computed.
void validate_definition(const Problem& problem);

// Spans, overlap, in-place layouts, and how moduli share the batch.
void validate_layout(const Problem& problem);

}  // namespace wingbeat::engine
