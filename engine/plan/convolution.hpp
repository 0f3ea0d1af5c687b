// A convolution's flow is its transform's, a product, and the same stages mirrored. The spectrum is never stored, so
// its digits are never put in order.
#pragma once

#include <vector>

#include "engine/plan/flow_builder.hpp"

namespace wingbeat::engine {

// The forward half of `convolve(...)`. Rejects a formula that is wrapped when it should not be, or the reverse.
const Formula& forward_half(const Problem& problem, const Formula& formula);

// Overlapping segments are cut at the very first load, so that one tile can hold a segment of several axes.
// Each of `lines` becomes a segment's.
void cut_segments(FlowBuilder& builder, const Problem& problem, std::vector<Dim>& lines);

// Pads any other line to its segment, just before it is transformed.
Dim fill_segment(FlowBuilder& builder, const Problem& problem, size_t axis, Dim line);

// `bins` are the spectrum's dimensions, and `start` was marked before anything else.
void multiply_and_return(FlowBuilder& builder, const Problem& problem, const FlowBuilder::Mark& start,
                         const std::vector<Dim>& bins);

// Null if the stage does not multiply by a prepared filter.
const Step* spectrum_step(const Stage& stage);

// The nearest in the filter first, and last those along which it does not change.
std::vector<Dim> filter_order(const Step& product, std::vector<Dim> digits);

}  // namespace wingbeat::engine
