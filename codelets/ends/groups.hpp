// The absmax of groups of neighbours. Each group has a peak, which its elements raise before any of them is stored.
// Peaks are in shared memory if tiles hold whole groups. Otherwise they are in the workspace, and a launch of its own
// fills them. They hold bits, which order magnitudes as their values do, with NaN on top.
#pragma once

#include "codelets/ends/steps.hpp"
#include "codelets/lanes.hpp"
#include "codelets/transfer.hpp"

namespace wb {
namespace ends {

WB_INLINE unsigned bits_of(float magnitude) { return bit_cast<unsigned>(magnitude); }
WB_INLINE unsigned long long bits_of(double magnitude) { return bit_cast<unsigned long long>(magnitude); }

WB_INLINE float raised(float peak, float value) { return greater_magnitude(peak, value); }
WB_INLINE double raised(double peak, double value) {
  return bits_of(::fabs(value)) > bits_of(peak) ? ::fabs(value) : peak;
}
template <class Real>
WB_INLINE Real raised(Real peak, complex<Real> value) {
  return raised(raised(peak, value.re), value.im);
}

}  // namespace ends

template <class RealType, int kByte, int kCount>
struct TilePeaks {
  using Real = RealType;

  // A barrier must follow this, and another must come between raising and reading.
  template <int kThreads, class Block>
  static WB_INLINE void clear(const Block&) {
    const int thread = Block::thread();
    WB_UNROLL
    for (int first = 0; first < kCount; first += kThreads) {
      if (first + kThreads <= kCount || first + thread < kCount) store_shared(byte(first + thread), Real{});
    }
  }
  template <class Block>
  static WB_INLINE void raise(const Block&, int number, Real peak) {
    combine_shared(Combine::largest, byte(number), ends::bits_of(peak));
  }
  template <class Block>
  static WB_INLINE Real at(const Block&, int number) {
    return load_shared<Real>(byte(number));
  }

 private:
  static WB_INLINE int byte(int number) { return kByte + number * static_cast<int>(sizeof(Real)); }
};

template <class RealType>
struct GridPeaks {
  using Real = RealType;

  template <class Block>
  static WB_INLINE void raise(const Block& block, long long number, Real peak) {
    combine_global(Combine::largest, static_cast<Unsigned<sizeof(Real)>*>(block.arguments.peaks) + number,
                   ends::bits_of(peak));
  }
  template <class Block>
  static WB_INLINE Real at(const Block& block, long long number) {
    return load_global<Caching::normal>(static_cast<const Real*>(block.arguments.peaks) + number);
  }
};

template <class PeaksType, class Number>
struct ScaleGroups {
  using Peaks = PeaksType;

  template <class Site>
  static WB_INLINE auto number(const Site& site) {
    return Number::at(site);
  }
  template <class Site>
  static WB_INLINE auto absmax(const Site& site) {
    return Peaks::at(site.cursor.block, number(site));
  }
};

// Each thread keeps the running peak of its current scale group in a register, and publishes it when it moves on.
template <class Block, class Peaks>
struct Measuring : Block {
  mutable long long held = -1;
  mutable typename Peaks::Real peak = 0;

  WB_INLINE void turn_to(long long number) const {
    if (number == held) return;
    if (held >= 0) Peaks::raise(*this, held, peak);
    held = number;
    peak = 0;
  }
};

// Stands where `Stored` would, and only measures.
template <class PortType, class Detector, class GroupsType>
struct Measured {
  using Port = PortType;
  using ScaleGroups = GroupsType;
  using Space = Nowhere<typename Port::Real>;
  static constexpr int kWidth = Port::kWidth;

  template <class Cursor, class Value>
  static WB_INLINE auto element(const Cursor& cursor, const Value* values, int e) {
    return Detector::apply(Port::outgoing(cursor, values, e));
  }

  template <class Cursor, class Value>
  static WB_INLINE void write(const Cursor& cursor, long long line, Value* values) {
    WB_UNROLL
    for (int e = 0; e < Port::kElements; ++e) {
      cursor.block.turn_to(ScaleGroups::number(Port::site(cursor, line, e)));
      cursor.block.peak = ends::raised(cursor.block.peak, element(cursor, values, e));
    }
  }

  template <class Cursor, class Value>
  static WB_INLINE void write(const Cursor& cursor, long long line, Value value) {
    write(cursor, line, &value);
  }
};

// Where no view lies between registers and elements, and each kLanes neighbouring threads have their groups in common.
template <int kLanes, class Measured, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void measure(const Block& block, Registers<Value, Layout>& registers) {
  using Port = typename Measured::Port;
  using ScaleGroups = typename Measured::ScaleGroups;
  using Real = typename Port::Real;
  WB_UNROLL
  for (int round = 0; round < Layout::kRounds; ++round) {
    const Cursor<Block, Layout, true> cursor{block, registers.thread, round, 0};
    const bool is_inside = (registers.is_active(round) && ... && Bounds::holds(cursor));
    constexpr int kPaired = Port::kElements / Port::kWidth;
    const auto number = [&](int element) { return ScaleGroups::number(Port::site(cursor, 0, element)); };
    Real peak = 0;
    WB_UNROLL
    for (int e = 0; e < Layout::kRegisters * kPaired; ++e) {
      peak = ends::raised(peak, Measured::element(cursor, registers.at[round], e));
      if (e + 1 < Layout::kRegisters * kPaired && number(e + 1) == number(e)) continue;
      if (!is_inside) peak = 0;
      WB_UNROLL
      for (int mask = 1; mask < kLanes; mask *= 2) peak = ends::raised(peak, wb::from_opposite_lane(peak, mask));
      if (is_inside && registers.thread % kLanes == 0) ScaleGroups::Peaks::raise(block, number(e), peak);
      peak = 0;
    }
  }
}

// For any store: `Access` is its views around a `Measured`.
template <class Peaks, class Access, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void measure_through(const Block& block, Registers<Value, Layout>& registers) {
  const Measuring<Block, Peaks> measuring{block};
  store<Access, Bounds...>(measuring, registers);
  measuring.turn_to(-1);
}

}  // namespace wb
