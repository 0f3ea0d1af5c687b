// A convolution's graph is its transform's, a product, and the same stages mirrored. The spectrum is never stored, so
// its digits are never put in order.
#pragma once

#include <vector>

#include "engine/operators/transform.hpp"

namespace wingbeat::engine {

// Overlapping segments are cut at the very first load, so that one tile can hold a segment of several axes.
// Each of `lines` becomes a segment's.
void cut_segments(GraphBuilder& builder, const Problem& problem, std::vector<Dim>& lines);

// Pads a line that `cut_segments` left whole to its segment's length, just before it is transformed.
void fill_segment(Line& line);

// `bins` are the spectrum's dimensions, and `start` was marked before anything else.
void multiply_and_return(GraphBuilder& builder, const Problem& problem, const GraphBuilder::Mark& start,
                         const std::vector<Dim>& bins);

}  // namespace wingbeat::engine
