// The layout of an exchange in shared memory: an order for the array's dimensions and padding between them, found by
// counting bank conflicts. Padding, unlike a swizzle, keeps every register's address an immediate and suits any radix.
//
// Example: 16 x 16 pairs of floats, written with lanes along a and read with lanes along b, get strides (1, 17).
#pragma once

#include <cstdint>
#include <span>

#include "engine/passes/stage_layout.hpp"

namespace wingbeat::engine {

struct ExchangeSide {
  const StageLayout& layout;
  std::span<const Definition> definitions;
};

struct ExchangeLayout {
  Sum strides;  // In scalars.
  int64_t scalars = 0;
};

// Pads by about an eighth at most, and never past `byte_limit`.
ExchangeLayout lay_out_exchange(const Array& array, Scalar scalar, const ExchangeSide& writer,
                                const ExchangeSide& reader, int64_t byte_limit);

// With no padding, in the first order that the search would try.
ExchangeLayout pack_exchange(const Array& array, const ExchangeSide& writer, const ExchangeSide& reader);

// The array's dimensions, ordered by how fast they vary across this side's lanes. Omits those of extent 1 in the tile.
std::vector<Dim> lane_order(const Array& array, const ExchangeSide& side);

Sum packed_strides(const std::vector<Dim>& order, const StageLayout& layout, int parts);

}  // namespace wingbeat::engine
