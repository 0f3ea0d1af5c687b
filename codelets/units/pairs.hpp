// Units that apply one 2x2 rule across each bit of their digit, the lowest first.
#pragma once

#include "codelets/index.hpp"

namespace wb {

template <class Rule>
struct SameForEachBit {
  template <class Cursor>
  static WB_INLINE Rule for_bit(const Cursor&, int) {
    return {};
  }
};

struct SumAndDifference : SameForEachBit<SumAndDifference> {
  template <class Ring, class Value>
  WB_INLINE void apply(const Ring& ring, Value& u, Value& v) const {
    if constexpr (kIsCounted<Ring>) return ring.butterfly(u, v);
    const Value sum = ring.add(u, v);
    v = ring.subtract(u, v);
    u = sum;
  }
};

// Adds a set's value to its superset's, or the other way. kSign = -1 takes it out again.
template <bool kUpwards, int kSign>
struct Accumulate : SameForEachBit<Accumulate<kUpwards, kSign>> {
  template <class Ring, class Value>
  WB_INLINE void apply(const Ring& ring, Value& u, Value& v) const {
    Value& to = kUpwards ? v : u;
    const Value from = kUpwards ? u : v;
    to = kSign > 0 ? ring.add(to, from) : ring.subtract(to, from);
  }
};

// The table has two rows for each bit of the axis.
template <class Value, class Entries, int kFirstBit>
struct Matrix {
  Pack<Value, 2> top;
  Pack<Value, 2> bottom;

  template <class Cursor>
  static WB_INLINE Matrix for_bit(const Cursor& cursor, int bit) {
    return {Entries::template at<Pack<Value, 2>>(cursor, 2 * (kFirstBit + bit)),
            Entries::template at<Pack<Value, 2>>(cursor, 2 * (kFirstBit + bit) + 1)};
  }

  template <class Ring>
  WB_INLINE void apply(const Ring& ring, Value& u, Value& v) const {
    const Value first = ring.add_scaled(ring.scale(v, top.part[1]), top.part[0], u);
    v = ring.add_scaled(ring.scale(v, bottom.part[1]), bottom.part[0], u);
    u = first;
  }
};

template <class Rule, class Ring, class Cursor, class Value>
WB_INLINE void pair_line(const Ring& ring, const Cursor& cursor, Value* line, int bits) {
  WB_UNROLL
  for (int bit = 0; bit < bits; ++bit) {
    const auto rule = Rule::for_bit(cursor, bit);
    WB_UNROLL
    for (int pair = 0; pair < (1 << bits) / 2; ++pair) {
      const int low = pair + (pair >> bit << bit);
      const int high = low + (1 << bit);
      rule.apply(ring, line[low], line[high]);
      line[low] = ring.settle(line[low]);
      line[high] = ring.settle(line[high]);
    }
  }
}

template <class Rule, int kBits, class Block, class Value, class Layout>
WB_INLINE void pairs(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto& cursor, Value(&line)[Layout::kRadix]) {
    pair_line<Rule>(block.ring, cursor, line, kBits);
  });
}

}  // namespace wb
