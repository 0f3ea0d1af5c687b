// Twiddles that are not folded into a unit's: the one between two passes, and running products.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// The twiddle between passes has the exponent bin * position.
template <class Bin, class Position>
struct Times {
  template <class Cursor>
  static WB_INLINE unsigned at(const Cursor& cursor) {
    return static_cast<unsigned>(Bin::at(cursor)) * static_cast<unsigned>(Position::at(cursor));
  }
};

// The low kBits of an index, backwards.
template <class Stored, int kBits>
struct Backwards {
  template <class Cursor>
  static WB_INLINE unsigned at(const Cursor& cursor) {
    auto bits = static_cast<unsigned>(Stored::at(cursor));
    unsigned mask = ~0U;
    WB_UNROLL
    for (int width = 16; width > 0; width /= 2) {
      mask ^= mask << width;
      bits = (bits >> width & mask) | (bits & mask) << width;
    }
    return bits >> (32 - kBits);
  }
};

// The part of an exponent that one half of a split table takes.
template <class Whole, unsigned kDivisor, unsigned kExtent>
struct PartOf {
  template <class Cursor>
  static WB_INLINE unsigned at(const Cursor& cursor) {
    return Item<kDivisor, kExtent, 1>::of(Whole::at(cursor));
  }
  // No part of it is a constant.
  template <class Cursor>
  static WB_INLINE long long of_register(const Cursor&) {
    return 0;
  }
};

// Multiplies each value by root `Exponent` of the table, conjugated if kSign is positive. The exponent is linear
// along a line, so a running product needs only two of the table's entries.
template <class Table, bool kIsRunning, int kSign, class Exponent, class Block, class Value, class Layout>
WB_INLINE void cross_twiddle(const Block& block, Registers<Value, Layout>& registers) {
  const auto& ring = block.ring;
  for_each_line(block, registers, [&](auto cursor, Value(&line)[Layout::kRadix]) {
    const unsigned first = Exponent::at(cursor);
    Value root{};
    Value step{};
    WB_UNROLL
    for (int j = 0; j < Layout::kRadix; ++j, cursor.reg += Layout::kVector) {
      if (kIsRunning && j == 1) step = Table::template at<Value>(cursor, 0, Exponent::at(cursor) - first);
      root =
          kIsRunning && j > 0 ? ring.multiply(root, step) : Table::template at<Value>(cursor, 0, Exponent::at(cursor));
      line[j] = ring.multiply(line[j], kSign > 0 ? ring.conjugate(root) : root);
    }
  });
}

// As `twiddle`, from a table of first powers alone.
template <class Table, int kSign, class Exponent, class Block, class Value, class Layout>
WB_INLINE void running_twiddle(const Block& block, Registers<Value, Layout>& registers) {
  const auto& ring = block.ring;
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    const Value root = Table::template at<Value>(cursor, 0, Exponent::at(cursor));
    const Value step = kSign > 0 ? ring.conjugate(root) : root;
    Value power = step;
    WB_UNROLL
    for (int j = 1; j < Layout::kRadix; ++j) {
      line[j] = ring.multiply(line[j], power);
      power = ring.multiply(power, step);
    }
  });
}

}  // namespace wb
