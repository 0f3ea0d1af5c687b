#include "engine/operators/fourier/factorings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "engine/cost/workload.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/fourier/dft.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

using Kind = Node::Kind;
using Lengths = std::vector<int64_t>;

constexpr int64_t kLargestCheapPrime = 19;  // Above it, a convolution may beat the unit.
constexpr int64_t kUsualCap = 32;
constexpr int64_t kWideColumns = 16;
constexpr int kMaxRuns = 8;

// Instructions for each element, roughly. It only shortlists; the cost model decides.
double effort(int64_t n) {
  constexpr double kStage = 11;
  double total = 0;
  for (const int64_t radix : radices_of(n, kUsualCap)) total += kStage + dft_instructions(radix) / double(radix);
  return total;
}

template <class T, class Score>
void keep_best(std::vector<T>& all, size_t count, Score score) {
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t i = 0; i < all.size(); ++i) ranked.emplace_back(score(all[i]), i);
  std::sort(ranked.begin(), ranked.end());
  std::vector<T> best;
  for (size_t i = 0; i < std::min(count, ranked.size()); ++i) best.push_back(std::move(all[ranked[i].second]));
  all = std::move(best);
}

// A factor that must come first, such as Bluestein's: `length` points of the line, which take `room` in the tile.
struct Head {
  int64_t length = 1;
  int64_t room = 1;
};

class Factorer {
 public:
  explicit Factorer(const FactoringLimits& limits) : limits_(limits) {}

  std::vector<Formula> complex_factorings(int64_t n, bool in_one_pass, bool needs_half = false) const {
    std::vector<Formula> factorings;
    const int64_t prime = largest_prime_factor(n);
    if (prime <= limits_.unit_prime) add_after(std::nullopt, {}, n, in_one_pass, factorings);
    if (is_cheap(prime) && !in_one_pass) add_for_clusters(n, factorings);
    if (is_cheap(prime) && !factorings.empty()) return factorings;
    if (is_cheap(prime) && in_one_pass) return {};

    const int64_t rough = std::max(rough_part(n, limits_.unit_prime), prime);
    if (rough == prime && prime > 3 && largest_prime_factor(prime - 1) <= kUsualCap) {
      add_after(Node{Kind::rader, prime, {{Kind::radix, prime - 1}}}, {prime, prime}, n / prime, in_one_pass,
                factorings);
    }
    if (rough < n && 2 * rough <= limits_.tile_elements) {
      for (const int64_t padded : padded_lengths(least_bluestein_length(rough, false), limits_.breadth - 1)) {
        add_after(Node{Kind::bluestein, rough, {{Kind::radix, padded}}}, {rough, padded}, n / rough, in_one_pass,
                  factorings);
      }
    }
    for (const int64_t padded : padded_lengths(least_bluestein_length(n, needs_half), limits_.breadth + 1)) {
      std::vector<Formula> inner;
      add_after(std::nullopt, {}, padded, in_one_pass, inner);
      inner.resize(std::min(inner.size(), limits_.breadth));
      for (Formula& formula : inner) factorings.push_back({{Kind::bluestein, n, std::move(formula)}});
    }
    return factorings;
  }

  std::vector<Formula> even_real_factorings(int64_t n) const {
    std::vector<Formula> factorings;
    for (Formula& half : complex_factorings(n / 2, true)) factorings.push_back({{Kind::real, 0, std::move(half)}});
    if (!factorings.empty() && n * (limits_.is_strided ? kWideColumns : 1) <= limits_.tile_elements) return factorings;

    // Only the first pass is real. The later ones are complex, and work on its half spectrum.
    const int64_t rough = rough_part(n, limits_.unit_prime);
    std::vector<Lengths> cuts = splits(n / 2 / rough, {2 * rough, rough == 1 ? 1 : 2 * rough}, 2, kMaxRuns);
    const auto is_back_heavy = [&](const Lengths& runs) {
      return runs.size() == 2 && 5 * runs[0] * rough < 4 * runs[1];
    };
    std::stable_partition(cuts.begin(), cuts.end(), std::not_fn(is_back_heavy));
    for (const Lengths& runs : cuts) {
      // The half spectrum's stores are misaligned, so prefer a short last run, whose tile has room for more columns.
      if (is_back_heavy(runs) && !is_back_heavy(cuts[0])) continue;
      std::vector<Formula> halves = complex_factorings(runs[0] * rough, true);
      halves.resize(std::min<size_t>(halves.size(), 2));
      for (Formula& half : halves) {
        factorings.push_back({{Kind::real, 0, std::move(half)}});
        append_later_runs(runs, factorings.back());
      }
    }
    if (is_cheap(largest_prime_factor(n)) && !factorings.empty()) return factorings;
    for (Formula& half : complex_factorings(n / 2, false)) {
      if (!cuts_of(half).empty()) factorings.push_back({{Kind::real, 0, std::move(half)}});
    }
    return factorings;
  }

  std::vector<Formula> field_factorings(int64_t n, int64_t rough, int64_t padded) const {
    std::vector<Formula> factorings;
    if (padded == 0) {
      add_after(std::nullopt, {}, n, false, factorings);
      return factorings;
    }
    add_after(Node{Kind::bluestein, rough, {{Kind::radix, padded}}}, {rough, padded}, n / rough, false, factorings);
    const std::vector<Formula> rests = field_factorings(n / rough, 1, 0);
    for (Formula& inner : field_factorings(padded, 1, 0)) {
      Formula& factoring = factorings.emplace_back(Formula{{Kind::bluestein, rough, std::move(inner)}});
      if (rough == n) continue;
      factoring.insert(factoring.end(), rests.front().begin(), rests.front().end());
      factoring[1].before = Boundary::memory;
    }
    return factorings;
  }

 private:
  bool is_cheap(int64_t prime) const { return prime <= std::min(kLargestCheapPrime, limits_.unit_prime); }

  void add_after(const std::optional<Node>& first, const Head& head, int64_t rest, bool in_one_pass,
                 std::vector<Formula>& factorings) const {
    for (const Lengths& runs : splits(rest, head, 1, in_one_pass ? 1 : kMaxRuns)) {
      Formula& factoring = factorings.emplace_back();
      if (first) factoring.push_back(*first);
      if (!first || runs[0] > 1) factoring.push_back({Kind::radix, runs[0]});
      append_later_runs(runs, factoring);
    }
  }

  // Clusters do best where the radix before their cut has a value for each block. A line that is too long for one takes
  // two launches of them, each on a few columns of about its square root.
  void add_for_clusters(int64_t n, std::vector<Formula>& factorings) const {
    const int64_t blocks = limits_.largest_cluster;
    const int64_t room = blocks * limits_.tile_elements * 2 / 5;
    std::vector<Lengths> all;
    for (int64_t radix = 2; blocks >= 8 && n > limits_.tile_elements / 2 && n <= room && radix <= kUsualCap; ++radix) {
      for (const int64_t dealt : cluster_sizes_dividing(n, blocks)) {
        if (n % (radix * dealt) == 0 && n <= room * dealt / blocks) all.push_back({radix * dealt, n / (radix * dealt)});
      }
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    keep_best(all, limits_.breadth + 1, [](const Lengths& runs) {
      return effort(runs[0]) + effort(runs[1]) + 4 * std::abs(std::log2(double(runs[0]) / double(runs[1])));
    });
    if (const int64_t rest = n / (blocks * blocks); blocks >= 8 && n % (blocks * blocks) == 0 && n > 32 * room) {
      const std::vector<Lengths> outer = splits(rest, {}, 2, 2);
      if (!outer.empty() && std::ranges::max(outer[0]) * blocks * kWideColumns <= room)
        all.push_back({outer[0][0], blocks, blocks, outer[0][1]});
    }
    for (const Lengths& runs : all) {
      Formula factoring{{Kind::radix, runs[0]}};
      append_later_runs(runs, factoring);
      if (std::ranges::count(factorings, factoring) == 0) factorings.push_back(std::move(factoring));
    }
  }

  static void append_later_runs(const Lengths& runs, Formula& factoring) {
    for (size_t run = 1; run < runs.size(); ++run) factoring.push_back({Kind::radix, runs[run], {}, Boundary::memory});
  }

  // The best splits into the fewest runs that fit a tile, and into more while the runs stay long.
  std::vector<Lengths> splits(int64_t n, const Head& head, int least_runs, int most_runs) const {
    std::vector<Lengths> all;
    for (int count = least_runs; count <= most_runs; ++count) {
      const double typical = std::pow(double(n) * double(head.room), 1.0 / count);
      if (!all.empty() && typical < std::sqrt(double(limits_.tile_elements)) / (count == 2 ? 4 : 1.5)) break;
      // A cut line is strided on one side at least, and needs room for a few columns.
      const int64_t longest =
          count == 1 ? longest_line(limits_.tile_elements) : std::max<int64_t>(limits_.tile_elements / 4, 64);
      if (typical > double(longest)) continue;
      std::vector<Lengths> found;
      Lengths runs;
      extend(n, head.room, count, longest, runs, found);
      std::vector<Lengths> evenest = found;
      keep_best(evenest, 1, [&](const Lengths& l) { return longest_run(l, head); });
      keep_best(found, limits_.breadth + (count > 2 ? 1 : 0), [&](const Lengths& l) { return awkwardness(l, head); });
      all.insert(all.end(), found.begin(), found.end());
      if (!found.empty() && std::count(found.begin(), found.end(), evenest[0]) == 0) all.push_back(evenest[0]);
    }
    return all;
  }

  void extend(int64_t n, int64_t room, int count, int64_t longest, Lengths& runs, std::vector<Lengths>& found) const {
    Lengths options = count == 1 ? Lengths{n} : divisors(n);
    std::erase_if(options, [&](int64_t run) {
      return run * room > longest || (count > 1 && run == n) || (count > 1 && run * room <= 2);
    });
    const double even = std::log(double(n) * double(room)) / count;
    keep_best(options,
              count > 3   ? 2
              : count > 2 ? 4
                          : 8,
              [&](int64_t run) { return std::abs(std::log(double(run * room)) - even); });
    for (const int64_t run : options) {
      runs.push_back(run);
      if (count == 1) found.push_back(runs);
      if (count > 1) extend(n / run, 1, count - 1, longest, runs, found);
      runs.pop_back();
    }
  }

  static double longest_run(const Lengths& runs, const Head& head) {
    return double(std::max(runs[0] * head.room, *std::max_element(runs.begin(), runs.end())));
  }

  // Long runs leave room for few columns, and a run that is not a multiple of 16 misaligns the other passes' columns.
  static double awkwardness(const Lengths& runs, const Head& head) {
    double total = 0;
    for (size_t run = 0; run < runs.size(); ++run) {
      const auto room = double(runs[run] * (run == 0 ? head.room : 1));
      const int64_t length = runs[run] * (run == 0 ? head.length : 1);
      total += effort(runs[run]) + std::sqrt(room) - 2 * std::log2(double(std::gcd<int64_t>(length, 16)));
    }
    return total;
  }

  static Lengths padded_lengths(int64_t least, size_t count) {
    Lengths options = smooth_numbers(least, std::min(int64_t{1} << ceil_log2(least), least * 3 / 2), 7);
    // Long lines are cut, and want their runs aligned.
    const int64_t multiple = least > 1 << 16 ? 256 : least > 1 << 12 ? 16 : 1;
    std::erase_if(options, [&](int64_t length) { return length % multiple != 0; });
    keep_best(options, 12, [](int64_t length) { return double(length); });
    if (std::count(options.begin(), options.end(), int64_t{1} << ceil_log2(least)) == 0) {
      options.push_back(int64_t{1} << ceil_log2(least));
    }
    keep_best(options, count, [](int64_t length) {
      return double(length) * (effort(length) - std::log2(double(std::gcd<int64_t>(length, 1024))) / 2);
    });
    return options;
  }

  FactoringLimits limits_;
};

// The factoring with its first run, or its convolution, inside a real factor of this kind.
Formula with_real_head(Formula factoring, Kind kind) {
  factoring[0] = {kind, 0, {factoring[0]}};
  return factoring;
}

// Rader's permutations are too scattered for global memory, and a copy before twin(...) would need all of its lines.
Formula with_opening_copy(Formula factoring) {
  Formula& inner = factoring[0].inner;
  if (inner[0].kind == Kind::rader) inner.insert(inner.begin(), {Kind::copy});
  return factoring;
}

// In one pass: a real unit, and complex ones on half of its bins. That has one exchange fewer than real(...).
std::vector<Formula> real_unit_factorings(int64_t n, const FactoringLimits& limits) {
  if (largest_prime_factor(n) > limits.unit_prime || n > longest_line(limits.tile_elements)) return {};
  Lengths firsts = divisors(n);
  std::erase_if(firsts,
                [&](int64_t first) { return first < 3 || first > (int64_t{1} << ceil_log2(limits.unit_prime)); });
  keep_best(firsts, limits.breadth / 2 + 1, [&](int64_t first) {
    const int64_t bins = first / 2 + 1;
    const double rest = first == n ? 0 : effort(n / first) * double(bins);
    return (rest + dft_instructions(first) / 2) / double(first) + std::abs(std::log2(double(first) / 20));
  });
  return collect(firsts, [&](int64_t first) {
    return first == n ? Formula{{Kind::radix, n}}
                      : with_real_head({{Kind::radix, first}, {Kind::radix, n / first}}, Kind::half);
  });
}

// Factorings with twin(...) come first. They cannot follow a copy, so the search must try them before it adopts one.
std::vector<Formula> odd_real_factorings(const Core& core, const FactoringLimits& limits) {
  const Factorer factorer(limits);
  std::vector<Formula> factorings;
  if (core.has_neighbours && core.length > 1) {
    for (Formula& complex : factorer.complex_factorings(core.length, true))
      factorings.push_back(with_opening_copy({{Kind::twin, 0, std::move(complex)}}));
  }
  std::vector<Formula> others = real_unit_factorings(core.length, limits);
  for (const Formula& complex : factorer.complex_factorings(core.length, false, true)) {
    if (complex.size() > 1) factorings.push_back(with_opening_copy(with_real_head(complex, Kind::twin)));
    if (complex.size() > 1 || complex[0].kind == Kind::bluestein) others.push_back(with_real_head(complex, Kind::half));
    if (complex.size() == 1 && complex[0].kind != Kind::bluestein) others.push_back(complex);
  }
  std::ranges::move(others, std::back_inserter(factorings));
  return factorings;
}

}  // namespace

std::vector<Formula> axis_factorings(const Core& core, const FactoringLimits& limits) {
  const Factorer factorer(limits);
  if (!core.is_real) return factorer.complex_factorings(core.length, false);
  if (core.length % 2 != 0) return odd_real_factorings(core, limits);
  std::vector<Formula> factorings = factorer.even_real_factorings(core.length);
  if (core.suits_half) std::ranges::move(real_unit_factorings(core.length, limits), std::back_inserter(factorings));
  return factorings;
}

std::vector<Formula> right_angle_factorings(int64_t length, const FactoringLimits& limits) {
  // A short line's first stage should leave this many neighbours to the lanes, since its segments are misaligned.
  constexpr int64_t kLeastLanes = 16;
  const int64_t half = length / 2;
  std::vector<Formula> factorings;
  const Lengths rests = divisors(half);
  const auto rest = std::ranges::lower_bound(rests, kLeastLanes);
  if (half < kLeastLanes * kLeastLanes && rest != rests.end() && *rest < half)
    factorings.push_back({{Kind::real, 0, {{Kind::radix, half / *rest}, {Kind::radix, *rest}}}});
  for (Formula& complex : Factorer(limits).complex_factorings(half, false))
    factorings.push_back(with_real_head(std::move(complex), Kind::real));
  return factorings;
}

bool is_long_and_rough(int64_t length) {
  constexpr int64_t kLargestUnit = 61;
  constexpr int64_t kLongestLine = 12288;
  return length > kLongestLine && largest_prime_factor(length) > kLargestUnit;
}

// The result is a prime p, so that no factor can be split off, and p - 1 has a large factor, which rules out Rader.
int64_t typical_bluestein_length(int64_t length) {
  const int64_t step = int64_t{1} << (ceil_log2(length) - 2);
  for (int64_t top = round_up(length, step);; top += step) {
    int64_t typical = top - 1;
    while (!is_prime(typical) || largest_prime_factor(typical - 1) <= kUsualCap) typical -= 2;
    if (typical >= length) return typical;
  }
}

std::vector<Formula> field_factorings(int64_t length, int64_t rough, int64_t padded, const FactoringLimits& limits) {
  return Factorer(limits).field_factorings(length, rough, padded);
}

std::vector<Formula> lopsided_factorings(int64_t length, const FactoringLimits& limits) {
  constexpr int64_t kLongestFirst = 32;
  constexpr int64_t kLeastColumns = 8;
  if (largest_prime_factor(length) > limits.unit_prime) return {};
  Lengths firsts = divisors(length);
  std::erase_if(firsts, [&](int64_t first) {
    return first == 1 || first > kLongestFirst || first * first > length ||
           length / first * kLeastColumns > limits.tile_elements;
  });
  keep_best(firsts, limits.breadth + 2, [](int64_t first) { return std::abs(std::log2(double(first)) - 3.2); });
  return collect(firsts, [&](int64_t first) {
    return Formula{{Kind::radix, first}, {Kind::radix, length / first, {}, Boundary::memory}};
  });
}

}  // namespace wingbeat::engine
