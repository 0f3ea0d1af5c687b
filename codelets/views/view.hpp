// A view presents a line of memory as another line: padded, shifted, packed, mirrored, weighted. Loads and stores go
// through a chain of them, which is how real, cosine and prime-length transforms become ordinary passes.
// `read(line, j)` gives element j of the new line, and `write(line, j, value)` is the way back.
#pragma once

#include "codelets/index.hpp"
#include "codelets/rings/scalars.hpp"

namespace wb {

// What a view sees of the next link towards memory.
template <class Next, long long kStride, class Cursor>
struct Line {
  using Value = typename Cursor::Ring::Value;
  using Real = typename Cursor::Ring::Real;
  const Cursor& cursor;

  template <class Int>
  WB_INLINE auto get(Int j) const {
    return Next::read(cursor, j * kStride);
  }
  template <class Int, class Element>
  WB_INLINE void put(Int j, Element element) const {
    Next::write(cursor, j * kStride, element);
  }

  WB_INLINE const auto& ring() const { return cursor.block.ring; }
  WB_INLINE Real real(Value value) const { return Convert<Real>::from(ring().real(value)); }
  WB_INLINE Real imaginary(Value value) const { return Convert<Real>::from(ring().imaginary(value)); }
  WB_INLINE Value without_imaginary_if(bool drop, Value value) const {
    return ring().make(real(value), drop ? Real(0) : imaginary(value));
  }
};

// Element `Position` of `View`, over the line that runs through `Next` in steps of kStride.
template <class View, class Position, long long kStride, class Next>
struct Via {
  using Space = typename Next::Space;
  static constexpr int kWidth = 1;

  template <class Cursor>
  static WB_INLINE auto read(const Cursor& cursor, long long shift) {
    return View::read(Line<Next, kStride, Cursor>{cursor}, position(cursor, shift));
  }

  template <class Cursor, class Element>
  static WB_INLINE void write(const Cursor& cursor, long long shift, Element element) {
    View::write(Line<Next, kStride, Cursor>{cursor}, position(cursor, shift), element);
  }

 private:
  template <class Cursor>
  static WB_INLINE auto position(const Cursor& cursor, long long shift) {
    const auto own = Position::at(cursor);
    return own + static_cast<decltype(own)>(shift);
  }
};

// A view that only moves elements: element j is the line's element `Derived::source(line, j)`.
template <class Derived>
struct Rearranged {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return line.get(Derived::source(line, j));
  }
  template <class Line, class Int, class Element>
  static WB_INLINE void write(const Line& line, Int j, Element element) {
    line.put(Derived::source(line, j), element);
  }
};

// kLength elements, then zeros.
template <int kLength>
struct ZeroExtended {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return j < kLength ? line.get(j) : decltype(line.get(j)){};
  }
  template <class Line, class Int, class Element>
  static WB_INLINE void write(const Line& line, Int j, Element element) {
    if (j < kLength) line.put(j, element);
  }
};

// Each element is followed by kFactor - 1 zeros: what zero extension becomes in bit-reversed order.
template <int kFactor>
struct Spread {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return j % kFactor == 0 ? line.get(j / kFactor) : decltype(line.get(j)){};
  }
};

// Starts at the middle and wraps around.
template <int kLength>
struct Centered : Rearranged<Centered<kLength>> {
  template <class Line, class Int>
  static WB_INLINE Int source(const Line&, Int j) {
    return j < kLength - kLength / 2 ? j + kLength / 2 : j - (kLength - kLength / 2);
  }
};

template <class Entries>
struct Permuted : Rearranged<Permuted<Entries>> {
  template <class Line, class Int>
  static WB_INLINE Int source(const Line& line, Int j) {
    return Entries::template at<int>(line.cursor, j);
  }
};

// Each element times a table entry, in both directions.
template <class Entries>
struct Weighted {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return line.ring().multiply(line.get(j), Entries::template at<typename Line::Value>(line.cursor, j));
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int j, Value value) {
    line.put(j, line.ring().multiply(value, Entries::template at<Value>(line.cursor, j)));
  }
};

}  // namespace wb
