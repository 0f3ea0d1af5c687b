// What a twiddle's table holds. Lowering and the cost model must agree on it.
#pragma once

#include <cstdint>

#include "engine/graph/graph.hpp"

namespace wingbeat::engine {

// In f16, making powers by multiplication would lose too much accuracy, so all are read from the table.
inline Twiddles default_twiddles(Scalar compute) { return compute == Scalar::f16 ? Twiddles::table : Twiddles::powers; }

// A prime field's factors are prepared on the host, so a kernel cannot make one from others.
inline Twiddles twiddle_source(const Graph& graph, const PassOptions& options) {
  return graph.ring.field ? Twiddles::table : options.twiddles;
}

// How many powers of each root a twiddle stores, and whether its table is split in two.
int stored_powers(int64_t radix, Twiddles twiddles);
bool splits_twiddle_table(const Graph& graph, const PassOptions& options, int64_t columns, int64_t rows);

}  // namespace wingbeat::engine
