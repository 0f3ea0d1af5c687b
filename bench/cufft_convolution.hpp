// A cyclic convolution as cuFFT's users write it: the forward transform, a kernel that multiplies, and the inverse.
#pragma once

#include <memory>

#include "bench/checksum.hpp"
#include "bench/cufft_plan.hpp"

namespace wingbeat::bench {

// Null unless it is a cyclic convolution via fft or rfft in f32 or f64, whose transforms cuFFT can do in one call each.
// The filters' spectra are noise, since only its time counts.
std::unique_ptr<Peer> cufft_convolution(const engine::Problem& problem, engine::Device& device,
                                        const Checksum& checksum);

}  // namespace wingbeat::bench
