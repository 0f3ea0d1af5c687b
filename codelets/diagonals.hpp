// Steps that multiply each register by something: twiddles, a convolution's filter, a scale.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// Row r of a root table holds the roots' r-th stored power.
template <class Entries, int kColumns>
struct RootTable {
  template <class Value, class Cursor, class Int>
  static WB_INLINE Value at(const Cursor& cursor, int row, Int index) {
    return Entries::template at<Value>(cursor, row * kColumns + index);
  }
};

// Two small tables in place of one large one.
template <class Low, class High, unsigned kLowColumns>
struct SplitRootTable {
  template <class Value, class Cursor, class Int>
  static WB_INLINE Value at(const Cursor& cursor, int row, Int index) {
    const auto whole = static_cast<unsigned>(index);
    return cursor.block.ring.multiply(High::template at<Value>(cursor, row, static_cast<int>(whole / kLowColumns)),
                                      Low::template at<Value>(cursor, row, static_cast<int>(whole % kLowColumns)));
  }
};

enum class Powers {
  all,     // The table has powers 1, 2, 3, ...
  binary,  // It has powers 1, 2, 4, ..., and the rest are products of those.
};

// Multiplies value j of each line by w^j, where w is root `Exponent` of the table, conjugated if kSign is positive.
template <class Table, Powers kPowers, int kSign, class Exponent, class Block, class Value, class Layout>
WB_INLINE void twiddle(const Block& block, Registers<Value, Layout>& registers) {
  const auto& ring = block.ring;
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    const auto exponent = Exponent::at(cursor);
    Value power[Layout::kRadix];
    int row = 0;
    WB_UNROLL
    for (int j = 1; j < Layout::kRadix; ++j) {
      // Building on the lowest bit keeps few powers alive at once.
      const int lowest_bit = j & -j;
      if (kPowers == Powers::all || j == lowest_bit) {
        power[j] = Table::template at<Value>(cursor, row++, exponent);
      } else {
        power[j] = ring.multiply(power[j - lowest_bit], power[lowest_bit]);
      }
      line[j] = ring.multiply(line[j], kSign > 0 ? ring.conjugate(power[j]) : power[j]);
    }
  });
}

template <class Entries, class Entry, class Cursor, class Value, int kRadix>
WB_INLINE void multiply_by_table(Cursor cursor, Value (&line)[kRadix]) {
  WB_UNROLL
  for (int k = 0; k < kRadix; ++k) {
    line[k] = cursor.block.ring.multiply(line[k], Entries::template at<Value>(cursor, Entry::at(cursor)));
    cursor.reg += Cursor::Layout::kVector;
  }
}

template <class Entries, class Entry, class Block, class Value, class Layout>
WB_INLINE void filter(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [](const auto& cursor, Value(&line)[Layout::kRadix]) {
    multiply_by_table<Entries, Entry>(cursor, line);
  });
}

// Rader's convolution leaves out element 0, which waits in `Origin`. Bin 0 is the sum of all the others, so there
// element 0 becomes output 0, and adding it to that bin adds it to every other output.
template <class Entries, class Entry, class Origin, class Block, class Value, class Layout>
WB_INLINE void rader_filter(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    const Value sum = line[0];
    multiply_by_table<Entries, Entry>(cursor, line);
    if (Entry::at(cursor) == 0) {
      const Value origin = Origin::read(cursor, 0);
      Origin::write(cursor, 0, block.ring.add(origin, sum));
      line[0] = block.ring.add(line[0], origin);
    }
  });
}

template <int kFactor, class Block, class Value, class Layout>
WB_INLINE void rescale(const Block& block, Registers<Value, Layout>& registers) {
  const auto factor = block.factor(kFactor);
  for_each_line(block, registers, [&](const auto&, Value(&line)[Layout::kRadix]) {
    WB_UNROLL
    for (int j = 0; j < Layout::kRadix; ++j) line[j] = block.ring.scale(line[j], factor);
  });
}

}  // namespace wb
