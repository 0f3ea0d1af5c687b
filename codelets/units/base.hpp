// A small matrix of signs, known when compiling. Up to its own sign, a row takes only eight different sums from any
// four inputs, so those are made once and shared: 3 + K/4 additions an element, not K.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// Bit k of `Signs::row(j)` is set where entry (j, k) is -1. The order is a multiple of 4.
template <class Signs, class Block, class Value, class Layout>
WB_INLINE void base(const Block& block, Registers<Value, Layout>& registers) {
  const auto& ring = block.ring;
  for_each_line(block, registers, [&](const auto&, Value(&line)[Layout::kRadix]) {
    const auto with_sign = [&](Value a, bool is_minus, Value b) {
      return is_minus ? ring.subtract(a, b) : ring.add(a, b);
    };
    Value rows[Layout::kRadix];
    WB_UNROLL
    for (int k = 0; k < Layout::kRadix; k += 4) {
      Value sums[8];
      WB_UNROLL
      for (int signs = 0; signs < 8; ++signs) {
        const bool third = (signs & 2) != 0;
        sums[signs] = with_sign(with_sign(line[k], (signs & 1) != 0, line[k + 1]), third,
                                with_sign(line[k + 2], third != ((signs & 4) != 0), line[k + 3]));
      }
      WB_UNROLL
      for (int j = 0; j < Layout::kRadix; ++j) {
        const unsigned long long signs = Signs::row(j) >> k;
        const bool is_minus = (signs & 1) != 0;
        const Value sum = sums[((is_minus ? ~signs : signs) >> 1) & 7];
        rows[j] = k > 0 ? with_sign(rows[j], is_minus, sum) : is_minus ? -sum : sum;
      }
    }
    WB_UNROLL
    for (int j = 0; j < Layout::kRadix; ++j) line[j] = rows[j];
  });
}

}  // namespace wb
