// Indices, bounds and views that take their sizes from the launch's arguments. engine/operators/generic_form.hpp says
// which sizes those are. kSide is 0 for the input and 1 for the output.
#pragma once

#include "codelets/memory.hpp"

namespace wb {

template <class Cursor>
WB_INLINE const LaunchSizes& sizes_at(const Cursor& cursor) {
  return static_cast<const SizedArguments&>(cursor.block.arguments).sizes;
}

// These stand in an `Index` beside its digits. Most are the same for all of a thread's registers.
struct ThreadsTerm {
  template <class Int, class Cursor>
  static WB_INLINE Int per_thread(const Cursor&) {
    return 0;
  }
  template <class Cursor>
  static WB_INLINE long long per_register(const Cursor&) {
    return 0;
  }
};

// Where a row of the batch starts in the caller's array.
template <int kSide, int kAxes, long long kWeight, class Row>
struct RowOffset : ThreadsTerm {
  template <class Int, class Cursor>
  static WB_INLINE Int per_block(const Cursor& cursor) {
    const LaunchSizes& sizes = sizes_at(cursor);
    unsigned row = Row::at(cursor);
    long long offset = 0;
    WB_UNROLL
    for (int axis = 0; axis < kAxes; ++axis) {
      const unsigned above = axis + 1 < kAxes ? quotient(row, sizes.reciprocals[axis]) : 0;
      offset += (row - above * sizes.extents[axis]) * sizes.distances[kSide][axis];
      row = above;
    }
    return static_cast<Int>(offset * kWeight);
  }
};

// Where the batch's fastest axis counts strips or segments: which of them a row is, or which of the caller's rows.
template <bool kIsPiece, long long kWeight, class Row>
struct RowPart : ThreadsTerm {
  template <class Int, class Cursor>
  static WB_INLINE Int per_block(const Cursor& cursor) {
    const LaunchSizes& sizes = sizes_at(cursor);
    const unsigned row = Row::at(cursor);
    const unsigned above = quotient(row, sizes.reciprocals[0]);
    return static_cast<Int>(kIsPiece ? row - above * sizes.extents[0] : above) * static_cast<Int>(kWeight);
  }
};

// An index that counts pitches.
template <int kSide, class Pitches>
struct TimesPitch : ThreadsTerm {
  template <class Int, class Cursor>
  static WB_INLINE Int per_block(const Cursor& cursor) {
    const int own = Pitches::at(cursor) - static_cast<int>(Pitches::of_register(cursor));
    return static_cast<Int>(own) * sizes_at(cursor).pitches[kSide];
  }
  template <class Cursor>
  static WB_INLINE long long per_register(const Cursor& cursor) {
    return Pitches::of_register(cursor) * sizes_at(cursor).pitches[kSide];
  }
};

// An array in which the shifts that views ask for count pitches too.
template <int kSide, class Space>
struct Pitched : Space {
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE auto read(const Cursor& cursor, long long shift) {
    return Space::template read<kCount, Offset>(cursor, shift * sizes_at(cursor).pitches[kSide]);
  }
  template <class Offset, class Cursor, class Pack>
  static WB_INLINE void write(const Cursor& cursor, long long shift, const Pack& pack) {
    Space::template write<Offset>(cursor, shift * sizes_at(cursor).pitches[kSide], pack);
  }
};

template <int kSide, class Space>
inline constexpr bool kOnlyPrefetches<Pitched<kSide, Space>> = kOnlyPrefetches<Space>;

// The last strip may hang over the end of its axis. As with `InBatch` only the tiles that do test each column, unless
// a tile spans several strips, which a kColumns of 0 says.
template <class Column, int kColumns>
struct InStrips {
  template <class Cursor>
  static WB_INLINE bool needs_care(const Cursor& cursor) {
    return kColumns > 0 && Column::of_block(cursor) + kColumns > sizes_at(cursor).columns;
  }
  template <class Cursor>
  static WB_INLINE bool holds(const Cursor& cursor) {
    return (kColumns > 0 && !Cursor::kCareful) || Column::at(cursor) < sizes_at(cursor).columns;
  }
  template <class Block>
  static WB_INLINE bool excludes(const Block& block) {
    const Cursor<Block, Layout<1, 1, 1, 1>> first{block, 0, 0, 0};
    return Column::of_block(first) >= sizes_at(first).columns;
  }
};

// Neighbouring strips share sectors and pages of DRAM, so they run together: kRun of each one's kGroups at a time.
template <unsigned kRun, unsigned kGroups>
struct AcrossStrips {
  static WB_INLINE unsigned place(const Arguments& arguments, unsigned group) {
    const unsigned strips = arguments.groups / kGroups;
    const unsigned run = group / kRun;
    return run % strips * kGroups + run / strips * kRun + group % kRun;
  }
};

// A view, some of whose sizes are a `LaunchLength`.
template <class View, int... kSizes>
struct Sized : View {
  using TakesCursor = void;

  template <class Cursor>
  explicit WB_INLINE Sized(const Cursor& cursor)
      : View{(kSizes < 0 ? sizes_at(cursor).lengths[~kSizes % 3] : kSizes)...} {}
};

// A sized `Window`, moved on to the row's own segment.
template <class SizedWindow, class Segment>
struct AtSegment : SizedWindow {
  template <class Cursor>
  explicit WB_INLINE AtSegment(const Cursor& cursor) : SizedWindow(cursor) {
    this->lead -= Segment::at(cursor) * static_cast<int>(this->hop);
  }
};

}  // namespace wb
