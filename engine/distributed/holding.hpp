// A rank's input or output: its box, and how that lies in its memory.
#pragma once

#include <string>

#include "engine/distributed/request.hpp"
#include "wingbeat/distributed.h"

namespace wingbeat::engine::distributed {

enum class End { input, output };

struct Holding {
  Box box;
  Point strides{};
  int64_t bytes = 0;  // From the first element to the last.

  bool has_gaps() const { return span_of(box, strides) > box.volume(); }
};

// The axes that are transformed by then.
inline Axes done_at(const Transform& transform, End end) { return end == End::input ? Axes{} : transform.axes(); }

// With the default strides.
Holding holding_of(const Transform& transform, End end, const Box& box);

// Rejects a box that is not within the array, and strides under which two elements could meet.
Holding holding_of(const Transform& transform, End end, const wingbeat_box& given);

wingbeat_box public_box(const Transform& transform, const Holding& holding);

// Like "[0, 4) x [2, 3)".
std::string to_text(const Transform& transform, const Box& box);

// If it passes for every rank, the boxes hold each element once.
void check_cover(const Transform& transform, End end, const Layout& layout, int rank);

}  // namespace wingbeat::engine::distributed
