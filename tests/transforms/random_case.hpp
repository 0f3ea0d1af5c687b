#pragma once

#include <cstdint>

#include "tests/support/checker.hpp"
#include "tests/support/dice.hpp"

namespace wingbeat::testing {

// The problem with drawn strides and alignment.
Case laid_out(Dice& dice, engine::Problem problem, uint64_t seed);

// A valid problem of any Fourier, cosine or sine operator, rank, type and layout, with about `most_points` elements at
// most. A seed gives the same case on every machine.
Case random_case(uint64_t seed, int64_t most_points);

// The same with samples=, and modes= or bins=.
Case random_pruned_case(uint64_t seed, int64_t most_points);

// A small one with a mapping that has half(...) or twin(...), or a convolution's right angle or shorter segments.
Case random_real_case(uint64_t seed, int64_t most_points);

// The same as the first for hadamard, the zeta transforms and structured.
Case random_butterfly_case(uint64_t seed, int64_t most_points);

// The same for ntt, over rings of every size.
Case random_ntt_case(uint64_t seed, int64_t most_points);

// circle in all its forms, and ntt with extend= and interpolate.
Case random_extension_case(uint64_t seed, int64_t most_points);

// The same for convolve, by any operator, in any mode.
Case random_convolution_case(uint64_t seed, int64_t most_points);

// An overlap-add, or a round trip whose code changes nothing.
Case random_job_case(uint64_t seed, int64_t most_points);

// Any of those, with a mapping that hands over through clusters. Most of its launches have resident blocks.
Case random_cluster_case(uint64_t seed, int64_t most_points);

}  // namespace wingbeat::testing
