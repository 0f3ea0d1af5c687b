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

// A view with its sizes as constants. A starter kernel gives the same views their sizes as it runs.
template <class View, long long... kSizes>
struct With : View {
  WB_INLINE With() : View{kSizes...} {}
};

template <class View, class = void>
inline constexpr bool kTakesCursor = false;
template <class View>
inline constexpr bool kTakesCursor<View, typename View::TakesCursor> = true;

template <class View, class Cursor>
WB_INLINE View view_at([[maybe_unused]] const Cursor& cursor) {
  if constexpr (kTakesCursor<View>) {
    return View(cursor);
  } else {
    return View{};
  }
}

// A view that only moves elements says `Rearranges`, and its element j is the line's element `source(line, j)`.
template <class View, class = void>
inline constexpr bool kRearranges = false;
template <class View>
inline constexpr bool kRearranges<View, typename View::Rearranges> = true;

template <class View, class Line, class Int>
WB_INLINE auto read_through(const View& view, const Line& line, Int j) {
  if constexpr (kRearranges<View>) {
    return line.get(view.source(line, j));
  } else {
    return view.read(line, j);
  }
}

template <class View, class Line, class Int, class Element>
WB_INLINE void write_through(const View& view, const Line& line, Int j, Element element) {
  if constexpr (kRearranges<View>) {
    line.put(view.source(line, j), element);
  } else {
    view.write(line, j, element);
  }
}

// The views of a packed real transform say `SparesAnchor`. An anchor (memory.hpp) saves them instructions but no time,
// and it slows a cosine transform whose passes are joined.
template <class View, class = void>
inline constexpr bool kSparesAnchor = false;
template <class View>
inline constexpr bool kSparesAnchor<View, typename View::SparesAnchor> = true;

// Element `Position` of `View`, over the line that runs through `Next` in steps of kStride.
template <class View, class Position, long long kStride, class Next>
struct Via {
  using Space = typename Next::Space;
  using IsLink = void;
  using Behind = Next;
  static constexpr bool kWantsAnchor = !kSparesAnchor<View>;
  static constexpr int kWidth = 1;

  template <class Cursor>
  static WB_INLINE auto read(const Cursor& cursor, long long shift) {
    return read_through(view_at<View>(cursor), Line<Next, kStride, Cursor>{cursor}, position(cursor, shift));
  }

  template <class Cursor, class Element>
  static WB_INLINE void write(const Cursor& cursor, long long shift, Element element) {
    write_through(view_at<View>(cursor), Line<Next, kStride, Cursor>{cursor}, position(cursor, shift), element);
  }

 private:
  template <class Cursor>
  static WB_INLINE auto position(const Cursor& cursor, long long shift) {
    const auto own = Position::at(cursor);
    return own + static_cast<decltype(own)>(shift);
  }
};

// `length` elements, then zeros. Where that is a launch argument, constant limits on it spare most registers the test.
struct ZeroExtended {
  int length;
  int least = length;
  int most = length;

  template <class Int>
  WB_INLINE bool holds(Int j) const {
    return j < least || (j < most && j < length);
  }

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    return holds(j) ? line.get(j) : decltype(line.get(j)){};
  }
  template <class Line, class Int, class Element>
  WB_INLINE void write(const Line& line, Int j, Element element) const {
    if (holds(j)) line.put(j, element);
  }
};

// Each element is followed by `factor` - 1 zeros: what zero extension becomes in bit-reversed order.
struct Spread {
  int factor;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    return j % factor == 0 ? line.get(j / factor) : decltype(line.get(j)){};
  }
  template <class Line, class Int, class Element>
  WB_INLINE void write(const Line& line, Int j, Element element) const {
    if (j % factor == 0) line.put(j / factor, element);
  }
};

// Starts at the middle and wraps around.
struct Centered {
  using Rearranges = void;
  int length;

  template <class Line, class Int>
  WB_INLINE Int source(const Line&, Int j) const {
    return j < length - length / 2 ? j + length / 2 : j - (length - length / 2);
  }
};

// Only the `kept` elements around element 0 exist, of which kept / 2 are the line's last. They are stored in the line's
// order, or else centred.
struct Band {
  int length;
  int kept;
  bool is_centered;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    return holds(j) ? line.get(place_of(j)) : decltype(line.get(j)){};
  }
  template <class Line, class Int, class Element>
  WB_INLINE void write(const Line& line, Int j, Element element) const {
    if (holds(j)) line.put(place_of(j), element);
  }

 private:
  template <class Int>
  WB_INLINE bool holds(Int j) const {
    return j < kept - kept / 2 || j >= length - kept / 2;
  }
  template <class Int>
  WB_INLINE Int place_of(Int j) const {
    const int origin = is_centered ? kept / 2 : 0;
    return j < kept - kept / 2 ? j + origin : j - length + (is_centered ? origin : kept);
  }
};

template <class Entries>
struct Permuted {
  using Rearranges = void;
  Entries entries;

  template <class Line, class Int>
  WB_INLINE Int source(const Line& line, Int j) const {
    return entries.template at<int>(line.cursor, j);
  }
};

// Each element times a table entry, in both directions.
template <class Entries>
struct Weighted {
  Entries entries;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    return line.ring().multiply(line.get(j), entries.template at<typename Line::Value>(line.cursor, j));
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int j, Value value) const {
    line.put(j, line.ring().multiply(value, entries.template at<Value>(line.cursor, j)));
  }
};

}  // namespace wb
