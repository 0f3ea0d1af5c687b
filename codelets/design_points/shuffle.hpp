// An exchange within a warp. Bits of the lane's number trade places with bits of the register's, and then the
// registers are renamed.
#pragma once

#include "codelets/index.hpp"
#include "codelets/lanes.hpp"

namespace wb {

// Half of the values stay where they are: those whose two bits agree.
template <int kLaneBit, int kRegisterBit>
struct Trade {
  template <class Value, int kCount>
  static WB_INLINE void apply(unsigned thread, Value (&values)[kCount]) {
    const bool is_upper = (thread >> kLaneBit & 1) != 0;
    WB_UNROLL
    for (int pair = 0; pair < kCount / 2; ++pair) {
      const int at = pair + (pair >> kRegisterBit << kRegisterBit);
      const Value low = values[at];
      const Value high = values[at + (1 << kRegisterBit)];
      const Value received = from_opposite_lane(is_upper ? Value(low) : Value(high), 1 << kLaneBit);
      values[at] = is_upper ? Value(received) : Value(low);
      values[at + (1 << kRegisterBit)] = is_upper ? Value(high) : Value(received);
    }
  }
};

// After the trades, each register of `to` is register `Renaming` of `from`. Idle threads take part too.
template <class Renaming, class... Trades, class Block, class Value, class From, class To>
WB_INLINE void shuffle(const Block& block, Registers<Value, From>& from, Registers<Value, To>& to) {
  static_assert(From::kItems == To::kItems && From::kRegisters == To::kRegisters);
  WB_UNROLL
  for (int round = 0; round < To::kRounds; ++round) {
    (Trades::apply(from.thread, from.at[round]), ...);
    WB_UNROLL
    for (int reg = 0; reg < To::kRegisters; ++reg) {
      to.at[round][reg] = from.at[round][Renaming::at(Cursor<Block, To>{block, to.thread, round, reg})];
    }
  }
}

}  // namespace wb
