// A unit and its twiddle as plain radix-2 stages, each butterfly with a root of its own from a table. However a line
// is divided into units, each element meets the same operations.
#pragma once

#include "codelets/reversal.hpp"
#include "codelets/rings/scalars.hpp"

namespace wb {

// Earlier units have transformed kDone points, and this line belongs to their bin `Bin`. The table has the roots of
// order kDone * radix. Every result is narrowed to `Narrow`.
template <class Table, int kSign, int kDone, class Narrow, class Bin, class Block, class Value, class Layout>
WB_INLINE void scalar_dft(const Block& block, Registers<Value, Layout>& registers) {
  const auto& ring = block.ring;
  const auto narrowed = [&](Value a) {
    const decltype(ring.real(a)) from[] = {ring.real(a), ring.imaginary(a)};
    const Narrow to[] = {Convert<Narrow>::from(from[0]), Convert<Narrow>::from(from[1])};
    if constexpr (kIsCounted<typename Block::Ring>) ring.note_conversions(from, to);
    return ring.make(to[0], to[1]);
  };
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    constexpr int kPairs = Layout::kRadix / 2;
    const auto bin = Bin::at(cursor);
    reverse_line(line);
    WB_UNROLL
    for (int bit = 0; bit < 6; ++bit) {
      WB_UNROLL
      for (int pair = 0; pair < kPairs; ++pair) {
        if (kPairs >> bit == 0) continue;
        const int low = pair + (pair >> bit << bit);
        const int high = low + (1 << bit);
        const Value root = Table::template at<Value>(cursor, 0, (bin + pair % (1 << bit) * kDone) * (kPairs >> bit));
        const Value turned = ring.multiply(line[high], kSign > 0 ? ring.conjugate(root) : root);
        line[high] = narrowed(ring.subtract(line[low], turned));
        line[low] = narrowed(ring.add(line[low], turned));
      }
    }
  });
}

}  // namespace wb
