// Who holds which element. A stage has `kItems` work items, dealt to the threads in rounds, and each item holds
// `kVector * kRadix` values in registers. Every address, table index and bound is a weighted sum of mixed-radix
// digits of the item, the register, the tile and the group.
//
// Example: 16 columns of a 256 x 256 matrix, the slow half of the row index in registers.
//   Index<int, Item<1, 16, 1>, Item<16, 0, 256>, Register<1, 0, 4096>, Group<1, 16, 16>>
//   = item % 16 + item / 16 * 256 + register * 4096 + group % 16 * 16
#pragma once

#include "codelets/arguments.hpp"
#include "codelets/pieces.hpp"

namespace wb {

// Whether the ring is one of rings/counted.hpp, which must be told of each round and each conversion.
template <class Ring, class = void>
inline constexpr bool kIsCounted = false;
template <class Ring>
inline constexpr bool kIsCounted<Ring, typename Ring::IsCounted> = true;

struct InOrder {
  static WB_INLINE unsigned place(const Arguments& /*arguments*/, unsigned group) { return group; }
};

// One thread block at work on one tile. A group is the tiles that depend on one another through L2. Groups are numbered
// as they start, and `Order` tells which part of the data each takes.
template <class RingType, class Order = InOrder>
struct Block {
  using Ring = RingType;
  const Arguments& arguments;
  Ring ring;
  unsigned group;
  unsigned tile;
  unsigned slot;

  static WB_INLINE int thread() { return thread_index(); }
  WB_INLINE unsigned place() const { return Order::place(arguments, group); }

  WB_INLINE typename Ring::Real factor(int index) const {
    if constexpr (sizeof(typename Ring::Real) == sizeof(float)) {
      return arguments.narrow_factors[index];
    } else if constexpr (!__is_class(typename Ring::Real)) {
      return arguments.wide_factors[index];
    } else if constexpr (sizeof(typename Ring::Real) == 2 * sizeof(float)) {  // A double word's comes as two limbs.
      return {arguments.narrow_factors[index], arguments.narrow_factors[index + 1]};
    } else {
      return {arguments.wide_factors[index], arguments.wide_factors[index + 1]};
    }
  }
};

template <int kThreadCount, int kItemCount, int kVectorLength, int kUnitRadix>
struct Layout {
  static constexpr int kThreads = kThreadCount;
  static constexpr int kItems = kItemCount;
  static constexpr int kVector = kVectorLength;
  static constexpr int kRadix = kUnitRadix;
  static constexpr int kRegisters = kVector * kRadix;
  static constexpr int kRounds = (kItems + kThreads - 1) / kThreads;
};

template <class Value, class Layout>
struct Registers {
  template <class Block>
  WB_INLINE Registers(const Block& block, int stage)
      : thread(Block::thread() + (Layout::kRounds > 2 ? block.arguments.zeros[stage % kAliases] : 0)) {
    assume(thread < Layout::kThreads);
  }

  WB_INLINE bool is_active(int round) const {
    return (round + 1) * Layout::kThreads <= Layout::kItems || thread + round * Layout::kThreads < Layout::kItems;
  }

  const unsigned thread;
  Value at[Layout::kRounds][Layout::kRegisters];  // A load sets them all.
};

// One register of one thread. `round` and `reg` are constants once loops are unrolled. A careful cursor
// may be on a misaligned buffer, or past the end of the batch.
template <class BlockType, class LayoutType, bool kIsCareful = false>
struct Cursor {
  using Ring = typename BlockType::Ring;
  using Layout = LayoutType;
  static constexpr bool kCareful = kIsCareful;
  const BlockType& block;
  unsigned thread;
  int round;
  int reg;
  long long table_shift = 0;  // The bytes up to the tables of this row's modulus.
};

// x / n, given floor((2^64 - 1) / n). It is exact for any x under 2^32 - 1.
WB_INLINE unsigned quotient(unsigned x, unsigned long long reciprocal) {
  const unsigned long long next = x + 1;
  return static_cast<unsigned>((next * (reciprocal >> 32) + (next * (reciprocal & ~0U) >> 32)) >> 32);
}

enum class Source { item, reg, tile, group, slot };

// source / kDivisor % kExtent * kWeight, where an extent of 0 means no remainder is needed. The value comes in three
// parts so that the compiler sees one base for the block, one offset for the thread and an immediate for the register.
template <Source kSource, unsigned kDivisor, unsigned kExtent, long long kWeight>
struct Digit {
  static WB_INLINE unsigned of(unsigned source) {
    if constexpr (kExtent == 0) {
      return source / kDivisor;
    } else {
      return source / kDivisor % kExtent;
    }
  }

  // Whether thread + round * threads passes one more multiple of kModulus than its two terms do. Comparing with a
  // constant is much cheaper than dividing afresh in each round. It relies on thread < threads.
  template <unsigned kModulus, class Cursor>
  static WB_INLINE bool carries(const Cursor& cursor) {
    constexpr unsigned kThreads = Cursor::Layout::kThreads;
    if constexpr (kModulus == 0 || kModulus % kThreads == 0) {
      return false;
    } else {
      const unsigned room = kModulus - cursor.round * kThreads % kModulus;
      return room < kModulus && room < kThreads && cursor.thread % kModulus >= room;
    }
  }

  template <class Int, class Cursor>
  static WB_INLINE Int per_block(const Cursor& cursor) {
    if constexpr (kSource == Source::item || kSource == Source::reg) {
      return 0;
    } else {
      const auto& block = cursor.block;
      const unsigned source = kSource == Source::tile    ? block.tile
                              : kSource == Source::group ? block.place()
                                                         : block.slot;
      return static_cast<Int>(of(source)) * static_cast<Int>(kWeight);
    }
  }

  template <class Int, class Cursor>
  static WB_INLINE Int per_thread(const Cursor& cursor) {
    if constexpr (kSource == Source::item) {
      constexpr auto kStep = static_cast<Int>(kWeight);
      const Int own = static_cast<Int>(of(cursor.thread)) * kStep;
      if constexpr (Cursor::Layout::kRounds == 1) return own;
      return own + (carries<kDivisor>(cursor) ? kStep : 0) -
             (carries<kDivisor * kExtent>(cursor) ? kStep * static_cast<Int>(kExtent) : 0);
    } else {
      return 0;
    }
  }

  template <class Cursor>
  static WB_INLINE long long per_register(const Cursor& cursor) {
    constexpr unsigned kThreads = Cursor::Layout::kThreads;
    if constexpr (kSource == Source::reg) {
      return of(cursor.reg) * kWeight;
    } else if constexpr (kSource == Source::item) {
      return of(cursor.round * kThreads) * kWeight;
    } else {
      return 0;
    }
  }
};

template <unsigned kDivisor, unsigned kExtent, long long kWeight>
using Item = Digit<Source::item, kDivisor, kExtent, kWeight>;
template <unsigned kDivisor, unsigned kExtent, long long kWeight>
using Register = Digit<Source::reg, kDivisor, kExtent, kWeight>;
template <unsigned kDivisor, unsigned kExtent, long long kWeight>
using Tile = Digit<Source::tile, kDivisor, kExtent, kWeight>;
template <unsigned kDivisor, unsigned kExtent, long long kWeight>
using Group = Digit<Source::group, kDivisor, kExtent, kWeight>;
template <unsigned kDivisor, unsigned kExtent, long long kWeight>
using Slot = Digit<Source::slot, kDivisor, kExtent, kWeight>;

// `Int` must hold the whole sum for `at`, but only the thread's part for `advance`.
template <class Int, class... Digits>
struct Index {
  template <class Cursor>
  static WB_INLINE Int at([[maybe_unused]] const Cursor& cursor) {
    return (0 + ... + Digits::template per_block<Int>(cursor)) + (0 + ... + Digits::template per_thread<Int>(cursor)) +
           static_cast<Int>(of_register(cursor));
  }

  template <class Cursor>
  static WB_INLINE long long of_register([[maybe_unused]] const Cursor& cursor) {
    return (0 + ... + Digits::per_register(cursor));
  }

  template <class Cursor>
  static WB_INLINE long long of_block([[maybe_unused]] const Cursor& cursor) {
    return (0 + ... + Digits::template per_block<long long>(cursor));
  }

  template <class T, class Cursor>
  static WB_INLINE T* advance(T* base, [[maybe_unused]] const Cursor& cursor) {
    return base + of_block(cursor) + (0 + ... + Digits::template per_thread<Int>(cursor)) + of_register(cursor);
  }
};

// Calls `work(cursor, values)` for each line of kRadix values that this thread holds, the cursor on its first.
template <class Block, class Value, class Layout, class Work>
WB_INLINE void for_each_line(const Block& block, Registers<Value, Layout>& registers, Work work) {
  WB_UNROLL
  for (int round = 0; round < Layout::kRounds; ++round) {
    if (!registers.is_active(round)) continue;
    if constexpr (kIsCounted<typename Block::Ring>) block.ring.begin_round(round);
    WB_UNROLL
    for (int lane = 0; lane < Layout::kVector; ++lane) {
      Value line[Layout::kRadix];
      WB_UNROLL
      for (int i = 0; i < Layout::kRadix; ++i) line[i] = registers.at[round][lane + i * Layout::kVector];
      work(Cursor<Block, Layout>{block, registers.thread, round, lane}, line);
      WB_UNROLL
      for (int i = 0; i < Layout::kRadix; ++i) registers.at[round][lane + i * Layout::kVector] = line[i];
    }
  }
}

// The table that starts `kByte` bytes into the plan's tables.
template <long long kByte, int kAlias>
struct Table {
  template <class Entry, class Cursor, class Int>
  static WB_INLINE Entry at(const Cursor& cursor, Int index) {
    const char* const tables = static_cast<const char*>(cursor.block.arguments.tables[kAlias % kAliases]);
    const auto* const entries = reinterpret_cast<const Entry*>(tables + cursor.table_shift + kByte);
    return load_in_pieces<Caching::constant, kWidestAccess>(entries + index);
  }
};

}  // namespace wb
