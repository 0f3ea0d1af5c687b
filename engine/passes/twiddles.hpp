// What a twiddle's table holds. Lowering and the cost model must agree on it.
#pragma once

#include <cstdint>

#include "engine/graph/graph.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {

// In f16, making powers by multiplication would lose too much accuracy, so all are read from the table.
inline Twiddles default_twiddles(Scalar compute) { return compute == Scalar::f16 ? Twiddles::table : Twiddles::powers; }

// A prime field's factors are prepared on the host, so a kernel cannot make one from others.
inline Twiddles twiddle_source(const Graph& graph, const PassOptions& options) {
  return graph.ring.field ? Twiddles::table : options.twiddles;
}

// How many powers of each root a twiddle stores.
inline int stored_powers(int64_t radix, Twiddles twiddles) {
  if (twiddles == Twiddles::recurrence) return radix > 1 ? 1 : 0;
  return twiddles == Twiddles::table ? static_cast<int>(radix) - 1 : ceil_log2(radix);
}

// The largest of a prime field's tables that stay in each cache.
inline constexpr int kTableKibInL1 = 64;
inline int table_kib_in_l2(const Ring& ring) { return ring.compute == Scalar::u256 ? 8192 : 2048; }

// Whether its table is split in two.
inline bool splits_twiddle_table(const Graph& graph, const PassOptions& options, int64_t columns, int64_t rows) {
  // A split changes the bits, so an emulated float splits where the format that it imitates does.
  const int entry_bytes =
      is_emulated(graph.ring.precision) ? 2 * bytes_of(graph.ring.imitates) : graph.ring.twiddle_bytes();
  return columns > 2 && columns * rows * entry_bytes * graph.ring.moduli() > int64_t{options.split} << 10;
}

inline bool splits_twiddles(const Graph& graph, const PassOptions& options, const Step& twiddle, int64_t radix) {
  const int64_t columns = twiddle.table.length / twiddle.table.step / radix;
  return splits_twiddle_table(graph, options, columns, stored_powers(radix, options.twiddles));
}

}  // namespace wingbeat::engine
