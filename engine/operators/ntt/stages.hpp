// What a number-theoretic transform adds to a Fourier graph, and the ways to factor one.
#pragma once

#include "engine/math/prime_field.hpp"
#include "engine/operators/transform.hpp"

namespace wingbeat::engine {

// For the forward graph. An inverse is that graph run backwards, so its two orders change places.
DftForm ntt_form(const Problem& problem, size_t axis);

void add_ntt(Line& line);

std::vector<Formula> ntt_factorings(const Problem& problem, size_t axis, const FactoringLimits& limits);

// Folds the scale into one twiddle step's table, where it costs one more product for each unit.
void fold_in_scale(Graph& graph);

// The root of order `table.length`. A sign of -1 is the forward direction, as it is for complex roots.
Natural table_root(const Problem& problem, const PrimeField& prime, const Natural& axis_root, const Table& table,
                   int sign);

// For a Goldilocks unit that shifts instead of multiplying: its root is 2 to this power.
int root_shift(const Problem& problem, const Table& unit_roots);

}  // namespace wingbeat::engine
