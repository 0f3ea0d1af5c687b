// Weighted sums of dimensions. Addresses, twiddle exponents and the digits of an index are all such sums.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace wingbeat::engine {

using Dim = int;
inline constexpr Dim kNoDim = -1;

struct Term {
  Dim dim = kNoDim;
  int64_t weight = 0;

  bool operator==(const Term&) const = default;
};

using Sum = std::vector<Term>;

inline void add_scaled(Sum& sum, const Sum& more, int64_t weight) {
  for (const Term& term : more) sum.push_back({term.dim, term.weight * weight});
}

// Replaces `whole` by its parts, and returns the weight that it had, or 0 if the sum lacks it.
inline int64_t substitute(Sum& sum, Dim whole, const Sum& parts) {
  const auto found = std::find_if(sum.begin(), sum.end(), [&](const Term& term) { return term.dim == whole; });
  if (found == sum.end()) return 0;
  const int64_t weight = found->weight;
  sum.erase(found);
  add_scaled(sum, parts, weight);
  return weight;
}

}  // namespace wingbeat::engine
