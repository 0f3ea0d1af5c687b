// The lengths that a convolution transforms. They follow from the problem alone, so a prepared filter serves every
// mapping and batch.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/butterflies/definition.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kLargestUsualPrime = 13;
constexpr int64_t kLongestSegment = int64_t{1} << kLog2MaxLength;
constexpr double kTileBytes = 64 << 10;

bool is_cyclic(const Problem& problem) { return convolution_of(problem)->mode == ConvolutionMode::cyclic; }

// These must be transformed at their own length: padding would change the twist at the wrap-around, or how the
// butterflies combine indices.
bool must_be_direct(const Problem& problem) { return is_butterfly(problem) || is_twisted(problem); }

int64_t largest_segment_prime(const Problem& problem) {
  return goes_by(problem, ntt_operator()) ? largest_ntt_radix(problem.type) : kLargestUsualPrime;
}

// Roughly what transforming this many points costs. Odd factors need more arithmetic, and misalign the passes.
double segment_effort(int64_t length) {
  const auto twos = double(ceil_log2(std::gcd<int64_t>(length, 256)));
  return double(length) * (1 + (8 - twos) / 32 + double(largest_prime_factor(length)) / 64);
}

// How many segments of this length overlap-save takes.
int64_t segment_count(const Problem& problem, size_t axis, int64_t length) {
  return ceil_div(kept_part(problem, axis).count, length - convolution_of(problem)->filter[axis] + 1);
}

// Zero if no convenient length is long enough.
int64_t single_segment(const Problem& problem, size_t axis) {
  const int64_t length = problem.axes[axis].length;
  const bool is_quick =
      largest_prime_factor(length) <= largest_segment_prime(problem) && has_common_order(problem, length);
  if (is_cyclic(problem) && (is_quick || must_be_direct(problem) || !ntt_of(problem).roots.empty())) return length;
  const int64_t least = whole_segment(problem, axis);
  const int64_t most = std::min(least * (goes_by(problem, ntt_operator()) ? 8 : 2), kLongestSegment);
  std::vector<int64_t> lengths = smooth_numbers(least, most, goes_by(problem, ntt_operator()) ? kLargestUsualPrime : 7);
  std::erase_if(lengths, [&](int64_t n) {
    return !has_common_order(problem, n) || (goes_by(problem, rfft_operator()) && n % 2 != 0 && n > 1);
  });
  return lengths.empty() ? 0 : std::ranges::min(lengths, {}, segment_effort);
}

// Any shorter, and overlap-save would repeat its work more than about 16 times.
int64_t shortest_segment(const Problem& problem, size_t axis) {
  const int64_t filter = convolution_of(problem)->filter[axis];
  const int64_t whole = whole_segment(problem, axis);
  return problem.in_place ? whole : std::min(whole, filter + filter / 16);
}

// For where the primes, or the limit on lengths, leave no convenient segment. Zero if they leave none at all.
int64_t last_resort_segment(const Problem& problem, size_t axis) {
  const int64_t whole = whole_segment(problem, axis);
  const int64_t shortest = shortest_segment(problem, axis);
  std::vector<int64_t> lengths =
      orders_up_to(problem, std::min(whole, kLongestSegment), largest_segment_prime(problem));
  std::erase_if(lengths, [&](int64_t n) { return n < shortest || n > kLongestSegment; });
  const auto effort = [&](int64_t n) {
    return segment_effort(n) * double(n >= whole ? 1 : segment_count(problem, axis, n));
  };
  return lengths.empty() ? 0 : std::ranges::min(lengths, {}, effort);
}

class OverlapSave {
 public:
  OverlapSave(const Problem& problem, const std::vector<int64_t>& singles)
      : problem_(problem),
        singles_(singles),
        room_(kTileBytes / bytes_of(prepared_scalar(problem)) / (goes_by(problem, fft_operator()) ? 2 : 1)) {}

  // Empty if it does not pay.
  std::vector<int64_t> segments() const {
    const bool has_singles = std::count(singles_.begin(), singles_.end(), 0) == 0;
    if (has_singles && size_of(singles_) <= room_ / 4) return {};
    std::vector<int64_t> lengths;
    for (size_t axis = 0; axis < singles_.size(); ++axis) {
      lengths.push_back(capped(axis, int64_t{1} << ceil_log2(2 * convolution_of(problem_)->filter[axis] - 1)));
      if (lengths.back() == 0) return {};
    }
    while (grow(lengths)) {
    }
    if (!has_singles) return lengths;
    // A segment that fits one block crosses memory once, and a longer one two or three times.
    const double gain = size_of(singles_) <= room_ ? 1.25 : 2.5;
    const bool pays = size_of(lengths) <= room_ && yield(lengths) * gain > yield(singles_);
    return pays ? lengths : std::vector<int64_t>{};
  }

 private:
  static double size_of(const std::vector<int64_t>& lengths) {
    return std::accumulate(lengths.begin(), lengths.end(), 1.0, std::multiplies<double>{});
  }

  int64_t capped(size_t axis, int64_t length) const {
    const bool is_whole = singles_[axis] != 0 && length >= singles_[axis];
    return is_whole || length > kLongestSegment || !has_common_order(problem_, length) ? singles_[axis] : length;
  }

  // The share of the transformed points that are results.
  double yield(size_t axis, int64_t length) const {
    const int64_t count = length == singles_[axis] ? 1 : segment_count(problem_, axis, length);
    return double(kept_part(problem_, axis).count) / double(count * length);
  }

  double yield(const std::vector<int64_t>& lengths) const {
    double share = 1;
    for (size_t axis = 0; axis < lengths.size(); ++axis) share *= yield(axis, lengths[axis]);
    return share;
  }

  // Doubles the axis that gains most by it. A small tile grows anyway, along the last axis, to make its accesses long.
  bool grow(std::vector<int64_t>& lengths) const {
    double best_gain = size_of(lengths) <= room_ / 16 ? 0 : size_of(lengths) <= room_ / 4 ? 1.04 : 1.12;
    std::vector<int64_t> best;
    for (size_t axis = lengths.size(); axis-- > 0;) {
      std::vector<int64_t> longer = lengths;
      longer[axis] = capped(axis, 2 * lengths[axis]);
      if (longer[axis] <= lengths[axis] || size_of(longer) > room_) continue;
      const double gain = yield(longer) / yield(lengths);
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = std::move(longer);
    }
    if (best.empty()) return false;
    lengths = std::move(best);
    return true;
  }

  const Problem& problem_;
  const std::vector<int64_t>& singles_;
  double room_;  // The elements in a tile.
};

}  // namespace

KeptPart kept_part(const Problem& problem, size_t axis) {
  const int64_t length = problem.axes[axis].length;
  const int64_t overlap = convolution_of(problem)->filter[axis] - 1;
  switch (convolution_of(problem)->mode) {
    case ConvolutionMode::full: {
      const int64_t skipped = convolution_of(problem)->skipped[axis];
      return {skipped, length + overlap - skipped - convolution_of(problem)->trimmed[axis]};
    }
    case ConvolutionMode::causal:
      return {0, length};
    case ConvolutionMode::same:
      return {overlap / 2, length};
    case ConvolutionMode::valid:
      return {std::min(length - 1, overlap), std::abs(length - 1 - overlap) + 1};
    default:
      return {convolution_of(problem)->correlates ? overlap : 0, length};
  }
}

int64_t whole_segment(const Problem& problem, size_t axis) {
  const int64_t filter = convolution_of(problem)->filter[axis];
  const int64_t full = problem.axes[axis].length + filter - 1;
  const KeptPart kept = kept_part(problem, axis);
  return is_cyclic(problem) ? full : std::max({kept.first + kept.count, full - kept.first, filter});
}

std::vector<int64_t> default_segments(const Problem& problem) {
  std::vector<int64_t> singles(problem.axes.size());
  for (size_t axis = 0; axis < singles.size(); ++axis) singles[axis] = single_segment(problem, axis);
  // In place, one segment would overwrite what the next has yet to read.
  if (!problem.in_place && !must_be_direct(problem) && ntt_of(problem).roots.empty()) {
    std::vector<int64_t> several = OverlapSave(problem, singles).segments();
    if (!several.empty()) return several;
  }
  for (size_t axis = 0; axis < singles.size(); ++axis) {
    if (singles[axis] == 0) singles[axis] = last_resort_segment(problem, axis);
  }
  return singles;
}

bool may_shorten(const Problem& problem, size_t axis, int64_t length) {
  const int64_t segment = convolution_of(problem)->segment[axis];
  const bool is_fourier = goes_by(problem, fft_operator()) || goes_by(problem, rfft_operator());
  // That would be a direct segment, which cannot undo the prepared filter's turn.
  if (is_cyclic(problem) && length == problem.axes[axis].length) return false;
  return is_fourier && convolves(problem) && !problem.in_place && axis + 1 < problem.axes.size() && length < segment &&
         length >= convolution_of(problem)->filter[axis] && segment % length == 0 &&
         segment_count(problem, axis, length) > 1;
}

std::vector<int64_t> shorter_segments(const Problem& problem, size_t axis) {
  constexpr double kHandedOverBytes = 4 << 20;  // Smaller segments hand over through L2 as they are.
  constexpr size_t kMost = 3;
  const Convolution& convolution = *convolution_of(problem);
  const int64_t filter = convolution.filter[axis];
  double bytes = bytes_of(prepared_scalar(problem)) * (goes_by(problem, fft_operator()) ? 2 : 1);
  for (const int64_t segment : convolution.segment) bytes *= double(segment);
  std::vector<int64_t> lengths = divisors(convolution.segment[axis]);
  std::erase_if(lengths, [&](int64_t n) {
    return bytes < kHandedOverBytes || n < std::max<int64_t>(3 * filter, 32) || !may_shorten(problem, axis, n);
  });
  lengths.resize(std::min(lengths.size(), kMost));
  return lengths;
}

void check_segment(const Problem& problem, size_t axis) {
  const int64_t length = problem.axes[axis].length;
  const int64_t filter = convolution_of(problem)->filter[axis];
  const int64_t segment = convolution_of(problem)->segment[axis];
  if (segment == 0 && (!goes_by(problem, ntt_operator()) || shortest_segment(problem, axis) > kLongestSegment)) {
    reject("this convolution needs a transform of over 2^{} points, which is the limit: {}", kLog2MaxLength,
           problem.in_place ? "drop inplace" : "split the filter");
  }
  if (segment == 0) {
    reject(
        "convolving {} values with {} needs a root of an order from {} to 2^{} with no prime factor over {}, and p - 1 "
        "has no such divisor: {}use a prime with more twos in p - 1",
        length, filter, shortest_segment(problem, axis), kLog2MaxLength, largest_segment_prime(problem),
        problem.in_place ? "drop inplace, or " : "");
  }
  const bool is_direct = is_cyclic(problem) && segment == length;
  if (!is_direct && must_be_direct(problem))
    reject("segment= must be the shape for this kind of convolution: leave it out");
  if (!is_direct && !ntt_of(problem).roots.empty())
    reject("root= applies only to a cyclic convolution of one segment: leave it out");
  if (segment < filter) reject("segment= has a length of {}, which is shorter than the filter's {}", segment, filter);
  if (!is_butterfly(problem) && largest_prime_factor(segment) > largest_segment_prime(problem)) {
    const char* const cure = is_twisted(problem) ? "take mode=full without negacyclic or coset=, and fold the result"
                             : ntt_of(problem).roots.empty()
                                 ? "leave segment= out"
                                 : "leave root= out, since the result does not depend on it";
    reject("a convolution cannot transform {} points, which has a prime factor over {}: {}", segment,
           largest_segment_prime(problem), cure);
  }
  if (problem.in_place && segmentation(problem, axis).count > 1) {
    reject("inplace needs one segment, and segment= makes several: drop one of the two options");
  }
}

}  // namespace wingbeat::engine
