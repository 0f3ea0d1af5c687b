// The steps of a DFT that only a mapping by hand asks for: cufftdx(...), bitrev and cross=.
#pragma once

#include "engine/operators/fourier/dft.hpp"

namespace wingbeat::engine {

void add_cufftdx(GraphBuilder& builder, Dim digit, const Node& node, const DftForm& form);

// The twiddle between two runs as a step of its own, beside the cut that lies before stage `cut`.
void add_cross_step(GraphBuilder& builder, size_t cut, Dim run_dim, const Done& before_run, const DftForm& form);

// Opens with a copy whose digits are the line's bits. It stores them backwards, already grouped into the runs.
void add_reversed_dft(GraphBuilder& builder, Dim line, const Formula& factors, DftForm form);

}  // namespace wingbeat::engine
