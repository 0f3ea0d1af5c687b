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

// Multiplies value j by w^j, conjugated if `sign` is positive. `stored(row)` gives the table's powers of w in turn.
// `kept` is room for (radix + 1) / 2 of them: the first, and the even ones.
template <class Ring, class Value, class Stored>
WB_INLINE void twiddle_line(const Ring& ring, Value* line, Value* kept, int radix, Powers powers, int sign,
                            Stored stored) {
  int row = 0;
  WB_UNROLL
  for (int j = 1; j < radix; ++j) {
    // Building on the lowest bit keeps few powers alive at once.
    const int lowest_bit = j & -j;
    const Value power = powers == Powers::all || j == lowest_bit
                            ? stored(row++)
                            : ring.multiply(kept[(j - lowest_bit) / 2], kept[lowest_bit / 2]);
    if (j == 1 || j % 2 == 0) kept[j / 2] = power;
    line[j] = ring.multiply(line[j], sign > 0 ? ring.conjugate(power) : power);
  }
}

// Each line's w is root `Exponent` of the table.
template <class Table, Powers kPowers, int kSign, class Exponent, class Block, class Value, class Layout>
WB_INLINE void twiddle(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    const auto exponent = Exponent::at(cursor);
    Value kept[(Layout::kRadix + 1) / 2];
    twiddle_line(block.ring, line, kept, Layout::kRadix, kPowers, kSign,
                 [&](int row) { return Table::template at<Value>(cursor, row, exponent); });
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

// Rader's convolution leaves out element 0. Bin 0 is the sum of all the others, so with that sum element 0 becomes
// output 0, which this returns. Adding it to the filtered bin adds it to every other output.
template <class Ring, class Value>
WB_INLINE Value join_origin(const Ring& ring, Value origin, Value sum, Value& filtered) {
  const Value output = ring.add(origin, sum);
  filtered = ring.add(filtered, origin);
  return output;
}

// `Origin` is the access to each line's element 0, which was set aside in shared memory.
template <class Entries, class Entry, class Origin, class Block, class Value, class Layout>
WB_INLINE void rader_filter(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    const Value sum = line[0];
    multiply_by_table<Entries, Entry>(cursor, line);
    if (Entry::at(cursor) == 0)
      Origin::write(cursor, 0, join_origin(block.ring, Origin::read(cursor, 0), sum, line[0]));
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
