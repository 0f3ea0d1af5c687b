// The twiddle between an earlier digit's bin and a later digit's position may stand anywhere between their two stages.
// It usually waits for the later one, so the last stages' tables are as long as the line. Those are split, at a second
// product for each value. The pass's first stage can take the earlier passes' bins off them, for almost no products.
//
// Example: a pass with the positions a b c and their bins A B, after passes whose bin is K.
//
//   stage   a        b        c
//   usual   K a      (K A) b  (K A B) c
//   early   K (a c)  (K A) b  (A B) c
#pragma once

#include <span>

#include "engine/graph/graph.hpp"

namespace wingbeat::engine {

// `stages` are the last pass of a line whose signal is in natural order.
void advance_twiddles(const Graph& graph, std::span<Stage> stages);

// In the same way a line's first stage can take the cosets of an extension off its last pass, where that lets a table
// stay whole. `stages` are the line's, and `last_run` is the position that its last pass transforms.
void advance_coset_twiddles(const Graph& graph, std::span<Stage> stages, size_t last_pass_stages, Dim last_run);

}  // namespace wingbeat::engine
