// A real line of length 2M is transformed as M complex pairs. This unit takes bins h and M - h of that transform to
// twice the same bins of the real line's spectrum. With the conjugate table it goes the other way.
#pragma once

#include "codelets/index.hpp"

namespace wb {

template <class Ring, class Value>
WB_INLINE void untangle_pair(const Ring& ring, Value* pair, Value root) {
  const Value mirrored = ring.conjugate(pair[1]);
  const Value even = ring.add(pair[0], mirrored);
  const Value odd = ring.multiply(ring.subtract(pair[0], mirrored), root);
  pair[0] = ring.add(even, odd);
  pair[1] = ring.conjugate(ring.subtract(even, odd));
}

template <class Entries, class Bin, class Block, class Value, class Layout>
WB_INLINE void untangle(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto& cursor, Value(&pair)[2]) {
    untangle_pair(block.ring, pair, Entries::template at<Value>(cursor, Bin::at(cursor)));
  });
}

}  // namespace wb
