// Bit reversal of a line in registers.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// It only renames registers.
template <class Value, int kRadix>
WB_INLINE void reverse_line(Value (&line)[kRadix]) {
  WB_UNROLL
  for (int j = 0; j < kRadix; ++j) {
    const int bits = (j & 1) << 5 | (j & 2) << 3 | (j & 4) << 1 | (j & 8) >> 1 | (j & 16) >> 3 | (j & 32) >> 5;
    const int partner = bits * kRadix / 64;
    if (partner <= j) continue;
    const Value other = line[partner];
    line[partner] = line[j];
    line[j] = other;
  }
}

template <class Block, class Value, class Layout>
WB_INLINE void reverse_bits(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [](const auto&, Value(&line)[Layout::kRadix]) { reverse_line(line); });
}

}  // namespace wb
