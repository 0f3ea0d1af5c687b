// A graph grouped into passes and launches, with a home for every array that crosses a cut.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/passes/access.hpp"

namespace wingbeat::engine {

// The two scratch buffers and the FIFO are parts of the workspace. The FIFO is a circular buffer between the passes of
// one launch, with a slot for each group in flight. Each block of a cluster has an inbox in its shared memory.
enum class Space { input, output, scratch0, scratch1, fifo, shared, inbox };

inline bool is_callers(Space space) { return space == Space::input || space == Space::output; }

struct Home {
  Space space = Space::input;
  Scalar scalar = Scalar::f32;
  Sum strides;        // In scalars.
  int64_t start = 0;  // Within a FIFO's slot.
};

struct PassOutline {
  size_t first_stage = 0;
  size_t end_stage = 0;
  // Digits that the pass leaves alone. They are shared out between a tile's columns and the grid.
  std::vector<Dim> carried;
  Home source;
  Home target;
  Chain read;
  Chain write;
  // Carried digits that continue one another in all its arrays, the nearest first. The pass treats them as one long
  // digit, so that its tiles need not end, or lose their alignment, where a row does.
  std::vector<Dim> run_on;

  std::span<const Stage> stages(const Graph& graph) const {
    return std::span(graph.stages).subspan(first_stage, end_stage - first_stage);
  }
  bool carries(Dim dim) const;
  // The first of `run_on` has the extent of them all, and the others 1.
  int64_t extent(const Graph& graph, Dim dim) const;
  // The product of those of `dims` that the pass does not carry, or 2^30 if that is less.
  int64_t elements_per_column(const Graph& graph, const std::vector<Dim>& dims) const;
};

// The shared memory that one column needs for the elements that Rader's algorithm sets aside.
int64_t set_aside_bytes(const Graph& graph, const PassOutline& pass);

// Why the pass cannot store to a cluster's inboxes, or empty if it can. Sends are whole 32-bit words, and the receiver
// expects the same count in every launch. A pass that also reads an inbox needs an exchange, to free that first.
std::string_view why_unsendable(const Graph& graph, const PassOutline& pass);

// Whether the pass's load can run a tile ahead: it must read memory at most once for each register, and run no steps.
bool can_fetch_ahead(const Graph& graph, const PassOutline& pass);

struct LaunchOutline {
  std::vector<PassOutline> passes;
  int64_t slot_scalars = 0;  // The size of one group in the FIFO; 0 if there is none.

  bool is_clustered() const { return passes.back().source.space == Space::inbox; }
};

struct Outline {
  std::vector<LaunchOutline> launches;
  std::array<int64_t, 2> scratch_scalars{};  // For each index of the batch's slowest axis.
};

// By a pass's first stage, how much of each dimension its input holds: one group in a FIFO, or one tile in an inbox.
using HeldExtents = std::map<size_t, std::map<Dim, int64_t>>;

// Without held extents, FIFOs and inboxes are laid out as if they spanned each dimension. The outline points into the
// graph.
Outline make_outline(const Graph& graph, std::span<const LaunchOptions> options = {}, const HeldExtents& held = {});

}  // namespace wingbeat::engine
