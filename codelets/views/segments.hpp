// Views that lay a convolution's input, results and filter out as cyclic segments.
#pragma once

#include "codelets/views/view.hpp"

namespace wb {

// A line of kLength as segments of kSegment that start kHop apart, the first kLead before the line. Outside it they
// hold zeros, or wrap around once. Only the first kHop elements of each are written.
template <long long kSegment, long long kHop, long long kLead, long long kLength, bool kWraps>
struct Window {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    Int place = place_of(j);
    if constexpr (kWraps) place += static_cast<Int>(place < 0 ? kLength : place >= kLength ? -kLength : 0);
    return place >= 0 && place < static_cast<Int>(kLength) ? line.get(place) : decltype(line.get(j)){};
  }
  template <class Line, class Int, class Element>
  static WB_INLINE void write(const Line& line, Int j, Element element) {
    const Int place = place_of(j);
    if (j - segment_of(j) * static_cast<Int>(kSegment) < kHop && place < static_cast<Int>(kLength))
      line.put(place, element);
  }

 private:
  static WB_INLINE int segment_of(int j) {
    return static_cast<int>(static_cast<unsigned>(j) / static_cast<unsigned>(kSegment));
  }
  static WB_INLINE long long segment_of(long long j) { return j / kSegment; }

  template <class Int>
  static WB_INLINE Int place_of(Int j) {
    return j - segment_of(j) * static_cast<Int>(kSegment - kHop) - static_cast<Int>(kLead);
  }
};

// kLength elements and then zeros up to kSegment, turned back by kTurn.
template <int kSegment, int kTurn, int kLength>
struct Turned {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return ZeroExtended<kLength>::read(line, j < kSegment - kTurn ? j + kTurn : j - (kSegment - kTurn));
  }
};

// Like Via, when the links towards the registers are on another axis. Their shift goes past the view, to memory.
template <class View, class Position, long long kStride, class Next>
struct Across {
  using Space = typename Next::Space;
  static constexpr int kWidth = 1;

  template <class Cursor>
  static WB_INLINE auto read(const Cursor& cursor, long long shift) {
    return View::read(ShiftedLine<Cursor>{cursor, shift}, Position::at(cursor));
  }

  template <class Cursor, class Element>
  static WB_INLINE void write(const Cursor& cursor, long long shift, Element element) {
    View::write(ShiftedLine<Cursor>{cursor, shift}, Position::at(cursor), element);
  }

 private:
  template <class Cursor>
  struct ShiftedLine {
    const Cursor& cursor;
    long long shift;

    WB_INLINE auto get(long long j) const { return Next::read(cursor, j * kStride + shift); }
    template <class Element>
    WB_INLINE void put(long long j, Element element) const {
      Next::write(cursor, j * kStride + shift, element);
    }
  };
};

}  // namespace wb
