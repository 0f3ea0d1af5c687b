// Sides that hold only part of each line: samples=, modes= and bins=. A view supplies or drops the rest, axis by axis,
// so a line that would hold only zeros, or be dropped whole, is in no stage's digits.
//
// Example: `fft 8 f32 modes=3` stores bins 0, 1 and 7, and with `centered` 7, 0 and 1. `bins=3` stores 0, 1 and 2.
#pragma once

#include <optional>
#include <string>

#include "codelets/arguments.hpp"
#include "engine/problem/operator.hpp"

namespace wingbeat::engine {

inline constexpr Option kSamples{"samples", Option::Kind::value, Option::Scope::spectrum};
inline constexpr Option kModes{"modes", Option::Kind::value, Option::Scope::spectrum};
inline constexpr Option kBins{"bins", Option::Kind::value, Option::Scope::spectrum};

// The values of an option that has one for each axis of the shape.
std::vector<int64_t> read_per_axis(const Options& options, std::string_view name, const Problem& problem);

void read_extents(const Options& options, Problem& problem);
std::string extents_text(const Problem& problem);

inline bool is_spectrum(const Problem& problem, Side side) { return (side == Side::output) != problem.inverse; }
inline bool is_pruned(const Axis& axis) { return axis.samples != 0 || axis.modes != 0; }
bool is_pruned(const Problem& problem);

// What the side stores along the axis if nothing is pruned, and what it does store.
int64_t whole_extent(const Problem& problem, size_t axis, Side side);
int64_t kept_extent(const Problem& problem, size_t axis, Side side);

// The view that presents what a side stores as the whole line, with element 0 first. Nothing if it is that already.
std::optional<View> as_whole_line(const Problem& problem, size_t axis, Side side);

// `Operator::generalise`, for one axis whose sides hold the start of the line.
std::optional<LaunchLengths> with_any_extent(Problem& problem);

// Where a length within a line of `whole` is a launch argument, kernels still know it rounded up to an eighth of that.
int64_t typical_length(int64_t length, int64_t whole);
View zeros_after_argument(wb::LaunchLength argument, int64_t typical, int64_t whole);

}  // namespace wingbeat::engine
