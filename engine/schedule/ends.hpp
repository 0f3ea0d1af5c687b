// The load and store steps at a graph's two ends, lowered. Each struct mirrors a template in codelets/ends.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

struct OnLine {
  int first_bit = 0;
  int bits = 0;
  int64_t weight = 0;
};

// A number for each element of an access, such as its row: a sum of digits, plus `per_part` for the second real of a
// pair, plus a weighted position for each axis that is behind a view.
struct Coordinate {
  Index digits;
  int64_t per_part = 0;
  std::vector<OnLine> lines;
};

struct Quotient {
  Coordinate ordinal;
  int64_t divisor = 1;
};

// Where the peak of each scale group, its absmax, is kept.
struct Peaks {
  bool is_in_tile = false;  // Otherwise in the workspace.
  int64_t byte = 0;         // In a tile, their place in shared memory and their count.
  int64_t count = 0;
  Quotient number;
  // How many neighbouring threads share a scale group, and so can reduce by shuffles. 0 behind a view.
  int lanes = 0;
};

struct End {
  enum class Use { transfer, prefetch, measure };

  Use use = Use::transfer;
  std::shared_ptr<const EndSteps> steps;
  int stored_parts = 1;
  int own_parts = 1;
  int paired = 1;  // 2 if each register holds two reals as one complex element.
  Coordinate address;
  // What the caller's code sees.
  Coordinate row;
  Coordinate index;
  Coordinate offset;
  std::vector<Coordinate> positions;

  int64_t window_byte = 0;
  Coordinate window_entry;
  int window_run = 1;

  std::optional<Peaks> peaks;
  Quotient scale_entry;  // The scale group's number in all the output.
};

// A copy of the access that prefetches or measures instead. An access without steps is returned unchanged.
Access used_to(End::Use use, Access access);

// The steps of the launch's last store, or null.
const End* last_end(const LaunchPlan& launch);

// Where tiles do not hold whole scale groups, the last launch runs once more beforehand, only to measure.
void add_measuring_launch(Schedule& schedule);

// The size of the peaks that such a launch fills, at the start of the workspace. 0 if there is no such launch.
int64_t peaks_bytes(const Schedule& schedule, int64_t batch);

}  // namespace wingbeat::engine
