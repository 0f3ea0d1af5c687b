#include "engine/passes/twiddles.hpp"

#include "engine/math/integers.hpp"

namespace wingbeat::engine {

int stored_powers(int64_t radix, Twiddles twiddles) {
  if (twiddles == Twiddles::recurrence) return radix > 1 ? 1 : 0;
  return twiddles == Twiddles::table ? static_cast<int>(radix) - 1 : ceil_log2(radix);
}

bool splits_twiddle_table(const Graph& graph, const PassOptions& options, int64_t columns, int64_t rows) {
  // A split changes the bits, so an emulated float splits where the format that it imitates does.
  const int entry_bytes =
      is_emulated(graph.ring.precision) ? 2 * bytes_of(graph.ring.imitates) : graph.ring.twiddle_bytes();
  return columns > 2 && columns * rows * entry_bytes * graph.ring.moduli() > int64_t{options.split} << 10;
}

}  // namespace wingbeat::engine
