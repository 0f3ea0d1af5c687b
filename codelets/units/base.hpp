// A small matrix of signs, known when compiling. Up to its own sign, a row takes only eight different sums from any
// four inputs, so those are made once and shared: 3 + K/4 additions an element, not K.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// Bit k of `row_of(j)` is set where entry (j, k) is -1. The order is a multiple of 4, and `rows` is room for a line.
template <class Ring, class Value, class RowOf>
WB_INLINE void base_line(const Ring& ring, Value* line, Value* rows, int order, RowOf row_of) {
  const auto with_sign = [&](Value a, bool is_minus, Value b) {
    return is_minus ? ring.subtract(a, b) : ring.add(a, b);
  };
  WB_UNROLL
  for (int k = 0; k < order; k += 4) {
    Value sums[8];
    WB_UNROLL
    for (int signs = 0; signs < 8; ++signs) {
      const bool third = (signs & 2) != 0;
      sums[signs] = with_sign(with_sign(line[k], (signs & 1) != 0, line[k + 1]), third,
                              with_sign(line[k + 2], third != ((signs & 4) != 0), line[k + 3]));
    }
    WB_UNROLL
    for (int j = 0; j < order; ++j) {
      const unsigned long long signs = row_of(j) >> k;
      const bool is_minus = (signs & 1) != 0;
      const Value sum = sums[((is_minus ? ~signs : signs) >> 1) & 7];
      rows[j] = k > 0 ? with_sign(rows[j], is_minus, sum) : is_minus ? -sum : sum;
    }
  }
  WB_UNROLL
  for (int j = 0; j < order; ++j) line[j] = rows[j];
}

template <class Signs, class Block, class Value, class Layout>
WB_INLINE void base(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto&, Value(&line)[Layout::kRadix]) {
    Value rows[Layout::kRadix];
    base_line(block.ring, line, rows, Layout::kRadix, [](int j) { return Signs::row(j); });
  });
}

}  // namespace wb
