// Moves a value of any size between the lanes of a warp.
#pragma once

#include "codelets/hardware.hpp"

namespace wb {

template <class Value>
WB_INLINE Value from_opposite_lane(Value value, int mask) {
  auto words = bit_cast<Pack<unsigned, sizeof(Value) / 4>>(value);
  WB_UNROLL
  for (unsigned& word : words.part) word = shuffle_xor(word, mask);
  return bit_cast<Value>(words);
}

}  // namespace wb
