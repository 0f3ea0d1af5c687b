// What a convolve problem means. Each axis comes down to cyclic convolutions of one length, its segment.
//
// Example: 1000 values and a filter of 31, mode=same, in segments of 256. Each gives 226 results, so there are 5.
// Segment s reads values 226 s - 15 onwards. The filter is turned back by 30, so its results come first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/operators/transform.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

enum class ConvolutionMode { cyclic, full, same, valid, causal };

struct Convolution {
  std::vector<int64_t> filter;    // Its length along each axis.
  std::vector<int64_t> segment;   // The length that is transformed along each axis.
  std::vector<int64_t> prepared;  // Where a mapping transforms a divisor of `segment` instead, what that was.
  std::vector<int64_t> skipped;   // With mode=full, the results that are left out at the start, and at the end.
  std::vector<int64_t> trimmed;
  int64_t filters = 1;
  ConvolutionMode mode = ConvolutionMode::cyclic;
  bool correlates = false;
  bool prepares = false;   // This plan turns a batch of filters into what the convolution multiplies by.
  bool is_paired = false;  // In ml-kem's ring, the first axis is the two terms of a residue, and is not transformed.

  bool operator==(const Convolution&) const = default;
};

// Null for any other operator.
inline const Convolution* convolution_of(const Problem& problem) { return problem.own.find<Convolution>(); }

// Whether this is the convolution itself, rather than the preparing of its filters or another transform.
inline bool convolves(const Problem& problem) {
  return convolution_of(problem) != nullptr && !convolution_of(problem)->prepares;
}

struct Segmentation {
  int64_t results = 0;     // Along the whole axis.
  int64_t count = 1;       // Of segments.
  int64_t hop = 0;         // The results that each gives.
  int64_t lead = 0;        // The first starts this far before the input does.
  int64_t turn = 0;        // Element j of the filter goes to element j - turn of the segment, cyclically.
  int64_t skipped = 0;     // The elements of each segment before its results.
  bool is_direct = false;  // The segment is the axis, and the convolution is cyclic.
};
Segmentation segmentation(const Problem& problem, size_t axis);

// A filter's spectrum also serves any divisor of its segment, by leaving bins out. So along the axes whose bins lie far
// apart, a mapping may go by overlap-save in shorter segments, whose passes can then hand over through L2.
bool may_shorten(const Problem& problem, size_t axis, int64_t length);
// Those worth trying.
std::vector<int64_t> shorter_segments(const Problem& problem, size_t axis);

// Whether the axis goes by `add_right_angle_dft`. Where no result wraps around a segment, it may be negated as it does.
bool is_right_angle(const Problem& problem, size_t axis);

// `Operator::generalise`, for a linear convolution along one axis. Only a segment's length stays, and with overlap-save
// the filter's. Filters that are not turned, and leave half of the segment empty, are all prepared as causal ones are.
std::optional<LaunchLengths> with_any_length(Problem& problem);

// The plan that prepares a convolution's filters. Its batch is prepared_rows().
Problem filter_problem(const Problem& problem);

// Row b multiplies by prepared row b modulo this. A filter is prepared once for each modulus that it meets.
int64_t prepared_rows(const Problem& problem);

// What a prepared filter holds, and what the convolution computes in.
inline Scalar prepared_scalar(const Problem& problem) { return transform_of(problem).product_scalar(problem); }

// "cyclic", "full", "same", "valid" or "causal".
std::string_view mode_name(const Problem& problem);

// Checks the options as it reads them, and chooses the segments. The type, arithmetic and moduli must have been read.
void read_convolution(const Options& options, Problem& problem);

std::string convolution_text(const Problem& problem);

// The results that the mode keeps along an axis, as a part of the full convolution's.
struct KeptPart {
  int64_t first = 0;
  int64_t count = 0;
};
KeptPart kept_part(const Problem& problem, size_t axis);

// The least length at which one segment, with zeros or a wrapped copy after the input, gives all the results.
int64_t whole_segment(const Problem& problem, size_t axis);

// Overlap-save where a segment that fits one thread block is mostly results; else one segment for each axis.
std::vector<int64_t> default_segments(const Problem& problem);

void check_segment(const Problem& problem, size_t axis);

}  // namespace wingbeat::engine
