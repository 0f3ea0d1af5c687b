// Bluestein's chirp and filter, which are as long as the transform. A GPU makes them where it can, and else the host
// does, to the same bits (codelets/filters.hpp).
#pragma once

#include <type_traits>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/math/roots.hpp"
#include "engine/schedule/schedule.hpp"
#include "include/wingbeat/double_word.hpp"

namespace wingbeat::engine {

inline bool is_bluesteins(const Table& table) {
  return table.kind == Table::Kind::chirp || table.kind == Table::Kind::bluestein_filter;
}

// What stands in for `Real`, in which a ring's roots are computed. A GPU has no long double.
template <class Real>
using FilterReal = std::conditional_t<std::is_same_v<Real, long double>, F64x2, Real>;

// `Real` is double, long double or Quad.
template <class Real>
std::vector<wb::filters::Complex<FilterReal<Real>>> bluestein_values(const Table& table);

bool is_made_on_device(const Device& device, const Ring& ring, const Table& table);

// The table is complete on return. False if the device has no room for the work, or its driver is too old for the
// kernel.
bool make_on_device(Device& device, const Ring& ring, const Table& table, std::byte* to);

}  // namespace wingbeat::engine
