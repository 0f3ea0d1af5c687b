// A line seen through a matrix that is too large for one thread: each item loads the whole line and keeps kRows rows
// of the product. These stand where a `Via` would, but fill all of a round's registers at once.
#pragma once

#include "codelets/memory.hpp"

namespace wb {

// Element k of the line, for each lane of the vector.
template <long long kStride, class Next, class Cursor, class Value, int kVector>
WB_INLINE void read_lanes(Cursor cursor, int k, Value (&lanes)[kVector]) {
  WB_UNROLL
  for (cursor.reg = 0; cursor.reg < kVector; cursor.reg += Next::kWidth) {
    if constexpr (Next::kWidth == 1) {
      lanes[cursor.reg] = Next::read(cursor, k * kStride);
    } else {
      Next::read(cursor, k * kStride, &lanes[cursor.reg]);
    }
  }
}

template <class Ring, class Value>
WB_INLINE Value add_signed(const Ring& ring, Value sum, unsigned signs, int row, Value element) {
  return ring.add_scaled(sum, (signs & 1U << row) != 0 ? Value(-1) : Value(1), element);
}

// For each column of the matrix, the table has a word for each kRows rows, with a bit set for each -1. Words rather
// than values, because L1 takes as long to send one value to a whole warp as 32 different ones.
// `Row` is the item's first row.
template <int kOrder, int kRows, class Entries, int kVector, class Row, long long kStride, class Next>
struct DenseProduct {
  using Space = typename Next::Space;
  static constexpr int kWidth = kVector * kRows;

  template <class Cursor, class Value>
  static WB_INLINE void read(const Cursor& cursor, long long /*shift*/, Value* sums) {
    constexpr int kParts = (kOrder + kRows - 1) / kRows;
    const int part = Row::at(cursor) / kRows;
    WB_UNROLL_BY_4
    for (int k = 0; k < kOrder; ++k) {
      Value lanes[kVector];
      read_lanes<kStride, Next>(cursor, k, lanes);
      const auto signs = Entries::template at<unsigned>(cursor, k * kParts + part);
      WB_UNROLL
      for (int i = 0; i < kWidth; ++i)
        sums[i] = add_signed(cursor.block.ring, sums[i], signs, i / kVector, lanes[i % kVector]);
    }
  }
};

// The same on the tensor cores, for values that are exactly `Scalar`s. The data is the left operand: a warp has 16
// columns, two to a thread, and four neighbouring threads share a column. Thread t of the four holds the line's
// elements t, t + 4, t + 8, ... on the way in and on the way out; the table is permuted to match.
template <int kOrder, int kRows, class Entries, class Scalar, class Row, long long kStride, class Next>
struct TensorProduct {
  using Space = typename Next::Space;
  static constexpr int kWidth = 2 * kRows;

  template <class Cursor>
  static WB_INLINE void read(const Cursor& cursor, long long /*shift*/, float* values) {
    if constexpr (kOnlyPrefetches<Space>) {
      Pack<Scalar, 2> unused[4];
      WB_UNROLL_BY_16
      for (int step = 0; step < kSteps; ++step) read_operand(cursor, step, unused);
      return;
    }
    const int part = Row::at(cursor) / (4 * kRows);
    float sums[kRows / 2][4] = {};
    WB_UNROLL_BY_16
    for (int step = 0; step < kSteps; ++step) {
      Pack<Scalar, 2> data[4];
      read_operand(cursor, step, data);
      const int entry = (part * kSteps + step) * 32 + static_cast<int>(cursor.thread % 32);
      const auto signs = Entries::template at<Pack<unsigned, 4>>(cursor, entry);
      WB_UNROLL
      for (int tile = 0; tile < kRows / 2; ++tile)
        multiply_tiles(sums[tile], data, {signed_ones(signs, 2 * tile), signed_ones(signs, 2 * tile + 1)});
    }
    WB_UNROLL
    for (int i = 0; i < 2 * kRows; ++i) values[i] = sums[i / 4][i % 2 * 2 + i / 2 % 2];
  }

 private:
  static constexpr int kSteps = (kOrder + 15) / 16;

  // Two instructions make an operand from its sign bits. Reading whole operands would keep L1 busy for longer.
  static WB_INLINE Pack<Scalar, 2> signed_ones(const Pack<unsigned, 4>& signs, int reg) {
    const auto ones = bit_cast<unsigned>(Convert<Scalar>::pair(1.0F, 1.0F));
    return bit_cast<Pack<Scalar, 2>>((signs.part[reg / 16] << reg % 16 & 0x80008000U) | ones);
  }

  template <class Cursor>
  static WB_INLINE void read_operand(const Cursor& cursor, int step, Pack<Scalar, 2> (&data)[4]) {
    float lanes[4][2] = {};
    WB_UNROLL
    for (int j = 0; j < 4; ++j) {
      // The order is a multiple of 4, so the four threads run out together.
      const int k = 16 * step + 4 * j;
      if (k < kOrder) read_lanes<kStride, Next>(cursor, k + static_cast<int>(cursor.thread % 4), lanes[j]);
    }
    WB_UNROLL
    for (int i = 0; i < 4; ++i) data[i] = Convert<Scalar>::pair(lanes[i / 2 * 2][i % 2], lanes[i / 2 * 2 + 1][i % 2]);
  }
};

}  // namespace wb
