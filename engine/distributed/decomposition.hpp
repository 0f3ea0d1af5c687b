// The stages of a distributed transform. In each, every rank transforms the axes that its box spans, and an exchange
// then deals the array out anew. None of this needs MPI.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/distributed/request.hpp"

namespace wingbeat::engine::distributed {

struct Stage {
  Layout before;
  Layout after;  // It differs where a real axis is halved or restored.
  Axes done;     // By the stages before.
  Axes axes;     // None in a stage that only packs or unpacks.
  double scale = 1;
  int chunks = 1;
  int chunk_axis = 0;
  int64_t chunk_planes = 0;

  Box chunk_of(const Box& box, int chunk) const;
  // Along which values share exponents in the exchange that follows.
  int group_axis() const;
};

struct Decomposition {
  std::string name;  // "slabs", "pencils", or "none" where only the caller's own boxes are used.
  std::vector<Stage> stages;
  int bits = 0;

  size_t exchanges() const { return stages.size() - 1; }
};

// Slabs across the first axis, or pencils along the last if there are more ranks than planes or the settings ask.
Layout even_layout(const Transform& transform, Axes done, const Settings& settings, int ranks);

// The result then passes through the inbox, and only afterwards reaches the output.
void add_copy_stage(Decomposition& decomposition);

// Replaces each time with the longest that any rank has in its place.
using Slowest = std::function<void(std::vector<double>& seconds)>;

// The cheapest, and the same on every rank. Without `output` the result stays where the last transform leaves it.
Decomposition decompose(const Transform& transform, const Settings& settings, const Layout& input,
                        const std::optional<Layout>& output, int rank, const Slowest& slowest);

}  // namespace wingbeat::engine::distributed
