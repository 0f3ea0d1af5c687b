// The steps that fill and empty registers. An exchange is a store to shared memory, a barrier and a load.
#pragma once

#include "codelets/memory.hpp"

namespace wb {

// For the last tile along a dimension that its columns do not divide.
template <class Column, long long kLimit>
struct Below {
  template <class Cursor>
  static WB_INLINE bool needs_care(const Cursor&) {
    return false;
  }
  template <class Cursor>
  static WB_INLINE bool holds(const Cursor& cursor) {
    return Column::at(cursor) < kLimit;
  }
};

// Only the last tile of the batch tests each column, so the others' loads have no branches between them.
template <class Column, int kColumns>
struct InBatch {
  template <class Cursor>
  static WB_INLINE bool needs_care(const Cursor& cursor) {
    return Column::of_block(cursor) + kColumns > cursor.block.arguments.batch;
  }
  template <class Cursor>
  static WB_INLINE bool holds(const Cursor& cursor) {
    return !Cursor::kCareful || Column::at(cursor) < cursor.block.arguments.batch;
  }
};

// For rings that compute on the integer pipes, where an address costs as much as a butterfly.
template <class Ring>
inline constexpr bool kAnchorsAlways = false;

namespace transfer {

enum class Direction { load, store, update };

template <Direction kDirection, class Access, class Cursor, class Value>
WB_INLINE void one(const Cursor& cursor, Value* values) {
  if constexpr (kDirection == Direction::update) {
    Access::apply(cursor, values);
  } else if constexpr (kDirection == Direction::load && Access::kWidth == 1) {
    *values = Access::read(cursor, 0);
  } else if constexpr (kDirection == Direction::load) {
    Access::read(cursor, 0, values);
  } else if constexpr (Access::kWidth == 1) {
    Access::write(cursor, 0, *values);
  } else {
    Access::write(cursor, 0, values);
  }
}

// What a chain of views ends in.
template <class Access, class = void>
struct EndOf : Access {};
template <class Access>
struct EndOf<Access, typename Access::IsLink> : EndOf<typename Access::Behind> {};

template <class Access, class = void>
inline constexpr bool kViewWantsAnchor = false;
template <class Access>
inline constexpr bool kViewWantsAnchor<Access, typename Access::IsLink> =
    Access::kWantsAnchor && !kOnlyPrefetches<typename Access::Space>;

template <class Access, class Cursor, class = void>
inline constexpr bool kAnchors = false;
template <class Access, class Cursor>
inline constexpr bool kAnchors<Access, Cursor, decltype(void(EndOf<Access>::anchor(*static_cast<Cursor*>(nullptr))))> =
    kViewWantsAnchor<Access> || kAnchorsAlways<typename Cursor::Ring>;

// The cursor, with its anchor if it wants one and is in plain global memory. It is built member by member, since after
// a copy the compiler forgets the range of `thread`.
template <class Access, class Cursor>
WB_INLINE auto anchored(const Cursor& cursor) {
  if constexpr (kAnchors<Access, Cursor>) {
    return Anchored<Cursor>{{cursor.block, cursor.thread, cursor.round, 0}, EndOf<Access>::anchor(cursor)};
  } else {
    return Cursor{cursor.block, cursor.thread, cursor.round, 0};
  }
}

template <Direction kDirection, bool kCareful, class Access, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void rounds(const Block& block, Registers<Value, Layout>& registers) {
  // The careful path shares no arithmetic with the usual one, so it costs that one no registers.
  const unsigned thread = kCareful ? Block::thread() : registers.thread;
  assume(thread < Layout::kThreads);
  WB_UNROLL
  for (int round = 0; round < Layout::kRounds; ++round) {
    const Cursor<Block, Layout, kCareful> cursor{block, thread, round, 0};
    if constexpr (kDirection == Direction::load) {
      WB_UNROLL
      for (Value& value : registers.at[round]) value = {};
    }
    if (!(registers.is_active(round) && ... && Bounds::holds(cursor))) continue;
    if constexpr (kIsCounted<typename Block::Ring>) block.ring.begin_round(round);
    auto at = anchored<Access>(cursor);
    WB_UNROLL
    for (int reg = 0; reg < Layout::kRegisters; reg += Access::kWidth) {
      at.reg = reg;
      one<kDirection, Access>(at, &registers.at[round][reg]);
    }
  }
}

template <Direction kDirection, class Access, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void all(const Block& block, Registers<Value, Layout>& registers) {
  if constexpr (!Access::Space::kAlwaysAligned || sizeof...(Bounds) > 0) {
    if (!Access::Space::is_aligned(block) || (... || Bounds::needs_care(Cursor<Block, Layout>{block, 0, 0, 0}))) {
      return rounds<kDirection, true, Access, Bounds...>(block, registers);
    }
  }
  rounds<kDirection, false, Access, Bounds...>(block, registers);
}

}  // namespace transfer

// Registers outside the bounds become zero.
template <class Access, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void load(const Block& block, Registers<Value, Layout>& registers) {
  transfer::all<transfer::Direction::load, Access, Bounds...>(block, registers);
}

template <class Access, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void store(const Block& block, Registers<Value, Layout>& registers) {
  transfer::all<transfer::Direction::store, Access, Bounds...>(block, registers);
}

}  // namespace wb
