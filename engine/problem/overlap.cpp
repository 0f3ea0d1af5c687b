// Whether two indices of a strided array can name one address: a linear equation in bounded integers.
//
// Extents 2 and 3 with strides 3 and 2 give the addresses {0, 2, 4} and {3, 5, 7}. They interleave, and do not
// overlap, because 3a + 2b = 0 has no solution but zero with |a| <= 1 and |b| <= 2.
#include "engine/problem/validate.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace wingbeat::engine {
namespace {

using Wide = __int128;

constexpr int64_t kSearchBudget = 1 << 20;

// coefficient * x, for some x in [low, high].
struct BoundedTerm {
  int64_t coefficient = 0;
  int64_t low = 0;
  int64_t high = 0;
};

Wide modulo(Wide value, Wide modulus) { return (value % modulus + modulus) % modulus; }

int64_t modular_inverse(int64_t value, int64_t modulus) {
  int64_t factor = 1;
  int64_t next_factor = 0;
  for (int64_t next = modulus; next != 0;) {
    const int64_t quotient = value / next;
    value = std::exchange(next, value - quotient * next);
    factor = std::exchange(next_factor, factor - quotient * next_factor);
  }
  return factor;
}

// Depth first, largest coefficient first. Each unknown takes only values that leave the later terms a sum within their
// range and divisible by their common divisor, so nested layouts and any two axes are decided without branching.
class Search {
 public:
  Overlap result() const {
    if (found_) return Overlap::found;
    return budget_ < 0 ? Overlap::undecided : Overlap::none;
  }

  void look_for_zero_sum(std::vector<BoundedTerm> terms) {
    Wide target = 0;
    for (const BoundedTerm& term : terms) {
      target -= std::min(Wide{term.coefficient} * term.low, Wide{term.coefficient} * term.high);
    }
    std::erase_if(terms, [](const BoundedTerm& term) { return term.coefficient == 0 || term.low == term.high; });
    std::sort(terms.begin(), terms.end(), [](const BoundedTerm& a, const BoundedTerm& b) {
      return std::abs(a.coefficient) < std::abs(b.coefficient);
    });
    levels_.clear();
    Wide reach = 0;
    int64_t divisor = 0;
    for (const BoundedTerm& term : terms) {
      const int64_t coefficient = std::abs(term.coefficient);
      const int64_t common = std::gcd(coefficient, divisor);
      const int64_t step = std::max<int64_t>(divisor / common, 1);
      levels_.push_back(
          {coefficient, term.high - term.low, reach, common, step, modular_inverse(coefficient / common, step)});
      reach += Wide{coefficient} * (term.high - term.low);
      divisor = common;
    }
    found_ = found_ || reaches(levels_.size(), target);
  }

 private:
  // A term shifted and mirrored so that its coefficient is positive and its unknown is in [0, most].
  struct Level {
    int64_t coefficient;
    int64_t most;
    Wide reach_below;
    int64_t divisor;  // Of this coefficient and the smaller ones.
    int64_t step;     // Between values of the unknown that leave a divisible remainder.
    int64_t inverse;  // Of coefficient / divisor, modulo step.
  };

  bool reaches(size_t level_count, Wide target) {
    if (level_count == 0) return target == 0;
    const Level& level = levels_[level_count - 1];
    if (target < 0 || target % level.divisor != 0) return false;
    const Wide least = (std::max<Wide>(target - level.reach_below, 0) + level.coefficient - 1) / level.coefficient;
    const Wide most = std::min<Wide>(level.most, target / level.coefficient);
    const Wide residue = target / level.divisor % level.step * level.inverse;
    for (Wide x = least + modulo(residue - least, level.step); x <= most && --budget_ >= 0; x += level.step) {
      if (reaches(level_count - 1, target - x * level.coefficient)) return true;
    }
    return false;
  }

  std::vector<Level> levels_;
  int64_t budget_ = kSearchBudget;
  bool found_ = false;
};

// Searches every difference of two distinct indices whose first non-zero entry is positive.
void search_differences(Search& search, std::vector<Dimension> array, const std::vector<BoundedTerm>& other_terms) {
  std::erase_if(array, [](const Dimension& dimension) { return dimension.extent <= 1; });
  for (size_t first = 0; first < array.size(); ++first) {
    std::vector<BoundedTerm> terms = other_terms;
    for (size_t axis = first; axis < array.size(); ++axis) {
      const int64_t last = array[axis].extent - 1;
      terms.push_back({array[axis].stride, axis == first ? 1 : -last, last});
    }
    search.look_for_zero_sum(std::move(terms));
  }
}

std::vector<BoundedTerm> offset_difference(const std::vector<Dimension>& added,
                                           const std::vector<Dimension>& subtracted) {
  std::vector<BoundedTerm> terms;
  terms.reserve(added.size() + subtracted.size());
  for (const Dimension& dimension : added) terms.push_back({dimension.stride, 0, dimension.extent - 1});
  for (const Dimension& dimension : subtracted) terms.push_back({-dimension.stride, 0, dimension.extent - 1});
  return terms;
}

}  // namespace

Overlap self_overlap(const std::vector<Dimension>& array) {
  Search search;
  search_differences(search, array, {});
  return search.result();
}

Overlap overlap_between_rows(const std::vector<Dimension>& rows, const std::vector<Dimension>& first_layout,
                             const std::vector<Dimension>& second_layout) {
  Search search;
  search_differences(search, rows, offset_difference(first_layout, second_layout));
  search_differences(search, rows, offset_difference(second_layout, first_layout));
  return search.result();
}

}  // namespace wingbeat::engine
