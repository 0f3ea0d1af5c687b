// A chain of views that is data. An exact kernel's views call one another, but recursion would leave the compiler
// unable to bound the stack. So here a view only notes what it wants of the next link, and a loop sees to that.
#pragma once

#include "codelets/starter/memory.hpp"
#include "codelets/views/cosine.hpp"
#include "codelets/views/real.hpp"
#include "codelets/views/segments.hpp"

namespace wb::starter {

// One register's way to memory. It also stands where the views expect a `Cursor`.
template <class RingType>
struct Path {
  using Ring = RingType;

  struct {
    Ring ring;
  } block;
  int reg;
  const char* tables;
  const Access* access;
  const Link* links;
  Memory<Ring> memory;
  long long offset;
  int position[kMostLinks];  // The item's part.
};

// What a view sees of the next link. `Port` gets and puts that link's elements, as values.
template <bool kIsReal, class Ring, class Port>
struct AnyLine : Line<void, 0, Path<Ring>> {
  using Value = typename Ring::Value;

  Port& port;

  WB_INLINE auto get(int j) const {
    if constexpr (kIsReal) {
      return this->real(port.get(j));
    } else {
      return port.get(j);
    }
  }
  template <class Element>
  WB_INLINE void put(int j, Element element) const {
    port.put(j, Value{element});
  }
};

// Reads element j of a view, or writes `value` to it. A view that is never used in that direction does nothing.
template <ViewKind kKind, Direction kDirection, class Ring, class Value, class Port>
WB_INLINE Value through_view(const Path<Ring>& path, const Link& link, int j, Value value, Port& port) {
  using Kind = ViewKind;
  constexpr bool kReads = kDirection == Direction::read;
  const AnyLine<false, Ring, Port> line{{path}, port};
  const auto through = [&](const auto& view, const auto& next, auto element) {
    if constexpr (kReads) value = Value{read_through(view, next, j)};
    if constexpr (!kReads) write_through(view, next, j, element);
  };
  const int* const sizes = link.sizes;
  const AnyTable table{path.tables + link.table_byte};

  if constexpr (kKind == Kind::zero_extended) through(ZeroExtended{sizes[0]}, line, value);
  if constexpr (kKind == Kind::window) through(Window{sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]}, line, value);
  if constexpr (kKind == Kind::reversed) through(Reversed{sizes[0]}, line, value);
  if constexpr (kKind == Kind::centered) through(Centered{sizes[0]}, line, value);
  if constexpr (kKind == Kind::band) through(Band{sizes[0], sizes[1], sizes[2] != 0}, line, value);
  if constexpr (kKind == Kind::permuted) through(Permuted<AnyTable>{table}, line, value);
  if constexpr (kKind == Kind::spread) through(Spread{sizes[0]}, line, value);
  if constexpr (kKind == Kind::evens_then_odds) through(EvensThenOdds{sizes[0]}, line, value);
  if constexpr (kKind == Kind::turned && kReads) through(Turned{sizes[0], sizes[1], sizes[2]}, line, value);
  if constexpr (kIsComplex<Ring>) {
    [[maybe_unused]] const AnyLine<true, Ring, Port> reals{{path}, port};
    [[maybe_unused]] const auto real = line.real(value);
    if constexpr (kKind == Kind::weighted) through(Weighted<AnyTable>{table}, line, value);
    if constexpr (kKind == Kind::mirrored) through(Mirrored{sizes[0], sizes[1] != 0}, line, value);
    if constexpr (kKind == Kind::hermitian) through(Hermitian{sizes[0], sizes[1]}, line, value);
    if constexpr (kKind == Kind::even_extension) through(EvenExtension{sizes[0]}, line, value);
    if constexpr (kKind == Kind::real_part) through(RealPart{}, reals, value);
    if constexpr (kKind == Kind::pairs) through(Pairs{}, reals, value);
    if constexpr (kKind == Kind::halves) through(Halves{sizes[0]}, reals, value);
    if constexpr (kKind == Kind::conjugated) through(Conjugated{}, line, value);
    if constexpr (kKind == Kind::one_sided) through(OneSided{sizes[0]}, line, value);
    if constexpr (kKind == Kind::skew_turned && kReads) through(SkewTurned{sizes[0], sizes[1], sizes[2]}, reals, real);
    if constexpr (kKind == Kind::folded_bins) through(FoldedBins{sizes[0]}, reals, value);
    if constexpr (kKind == Kind::opposite_pairs) through(OppositePairs{sizes[0]}, reals, value);
    if constexpr (kKind == Kind::alternating) through(Alternating{}, reals, real);
    if constexpr (kKind == Kind::weighted_ends) through(WeightedEnds{sizes[0]}, reals, real);
    if constexpr (kKind == Kind::odd_extension && kReads) through(OddExtension{sizes[0]}, reals, real);
    if constexpr (kKind == Kind::sine_part && !kReads) through(SinePart{sizes[0]}, reals, value);
  }
  return value;
}

// A port that only takes notes. No view gets or puts more than two elements.
template <class Value>
struct Asks {
  int count;
  int positions[2];
  Value values[2];
  long long shifts[2];  // The same places, as the next link takes them.

  WB_INLINE Value get(int j) {
    const bool is_first = count++ == 0;
    (is_first ? positions[0] : positions[1]) = j;
    return is_first ? values[0] : values[1];
  }
  WB_INLINE void put(int j, Value value) {
    if (count++ == 0) {
      positions[0] = j, values[0] = value;
    } else {
      positions[1] = j, values[1] = value;
    }
  }
};

template <Direction kDirection, int kKind = 0, class Ring, class Value>
WB_INLINE Value through_any_view(const Path<Ring>& path, const Link& link, int j, Value value, Asks<Value>& asks) {
  if constexpr (kKind < static_cast<int>(ViewKind::turned)) {
    if (static_cast<int>(link.kind) != kKind)
      return through_any_view<kDirection, kKind + 1>(path, link, j, value, asks);
  }
  return through_view<static_cast<ViewKind>(kKind), kDirection>(path, link, j, value, asks);
}

// Runs one link on the element at `shift`.
template <Direction kDirection, class Ring, class Value>
WB_INLINE Value through_link(const Path<Ring>& path, int number, long long shift, Value value, Asks<Value>& asks) {
  const Link& link = path.links[number];
  const int own = path.position[number] + static_cast<int>(of_register(path.tables, link.position, path.reg));
  value = through_any_view<kDirection>(path, link, link.is_across ? own : own + static_cast<int>(shift), value, asks);
  for (int i = 0; i < 2; ++i) asks.shifts[i] = asks.positions[i] * link.stride + (link.is_across ? shift : 0);
  return value;
}

template <class Ring>
WB_INLINE long long offset_of(const Path<Ring>& path, long long shift) {
  const Access& access = *path.access;
  long long offset =
      path.offset + of_register(path.tables, access.offset, path.reg) + (access.line_parts.count == 0 ? shift : 0);
  WB_ROLLED
  for (int i = 0; i < access.line_parts.count; ++i) {
    const LinePart& part = entries_of(path.tables, access.line_parts)[i];
    offset += (shift >> part.first_bit & (part.bits == 0 ? -1 : (1LL << part.bits) - 1)) * part.weight;
  }
  return offset;
}

// On the way down each view says which elements it wants, and one that wants none gives zero. On the way back it runs
// again, with their values.
template <class Ring>
WB_OUTLINE typename Ring::Value read_by(const Path<Ring>& path, long long shift) {
  using Value = typename Ring::Value;
  const int links = path.access->links.count;
  int shifts[kMostLinks];  // What each link has left to do while the links below it work.
  long long second_shifts[kMostLinks];
  Value firsts[kMostLinks];
  unsigned wants_second = 0;  // These have a bit for each link.
  unsigned has_first = 0;
  for (int link = 0;; ++link) {
    Asks<Value> asks{};
    if (link < links) through_link<Direction::read>(path, link, shift, Value{}, asks);
    if (asks.count > 0) {
      shifts[link] = static_cast<int>(shift);
      if (asks.count == 2) second_shifts[link] = asks.shifts[1], wants_second |= 1U << link;
      shift = asks.shifts[0];
      continue;
    }
    Value value = link == links ? path.memory.read(offset_of(path, shift)) : Value{};
    while (--link >= 0 && (wants_second >> link & 1) == 0) {
      if (path.links[link].only_moves) continue;
      Asks<Value> answers{0, {}, {(has_first >> link & 1) != 0 ? firsts[link] : value, value}};
      has_first &= ~(1U << link);
      value = through_link<Direction::read>(path, link, shifts[link], Value{}, answers);
    }
    if (link < 0) return value;
    wants_second ^= 1U << link;
    has_first |= 1U << link;
    firsts[link] = value;
    shift = second_shifts[link];
  }
}

template <class Ring>
WB_OUTLINE void write_by(const Path<Ring>& path, typename Ring::Value value) {
  using Value = typename Ring::Value;
  const int links = path.access->links.count;
  long long second_shifts[kMostLinks];
  Value seconds[kMostLinks];
  unsigned has_second = 0;  // A bit for each link.
  long long shift = 0;
  for (int link = 0;; ++link) {
    Asks<Value> asks{};
    if (link == links) {
      path.memory.write(offset_of(path, shift), value);
    } else {
      through_link<Direction::write>(path, link, shift, value, asks);
    }
    if (asks.count == 2) {
      second_shifts[link] = asks.shifts[1];
      seconds[link] = asks.values[1];
      has_second |= 1U << link;
    }
    shift = asks.shifts[0];
    value = asks.values[0];
    if (asks.count > 0) continue;
    if (has_second == 0) return;
    while ((has_second >> link & 1) == 0) --link;
    has_second ^= 1U << link;
    shift = second_shifts[link];
    value = seconds[link];
  }
}

}  // namespace wb::starter
