// The first load and the last store of a problem with steps there. Each struct mirrors a template in codelets/ends.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/plan/schedule.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {

struct OnLine {
  int first_bit = 0;
  int bits = 0;
  int64_t weight = 0;
};

// Any numbering of an access's elements.
struct Coordinate {
  Index digits;
  int64_t per_part = 0;
  std::vector<OnLine> lines;
};

struct Quotient {
  Coordinate ordinal;
  int64_t divisor = 1;
};

// Where each group's absmax is kept.
struct GroupSlots {
  bool is_in_tile = false;  // Otherwise in the workspace.
  int64_t byte = 0;         // These two are in shared memory.
  int64_t count = 0;
  Quotient slot;
  int lanes = 0;  // Neighbouring threads with their groups in common. 0 if measuring must go through the views.
};

struct End {
  enum class Use { transfer, prefetch, measure };

  Side side = Side::input;
  Use use = Use::transfer;
  std::shared_ptr<const Ends> steps;
  Scalar real = Scalar::f32;
  int stored_parts = 1;
  int own_parts = 1;
  int paired = 1;  // Elements in a register.
  Coordinate address;
  // What the caller's code sees.
  Coordinate row;
  Coordinate index;
  Coordinate offset;
  std::vector<Coordinate> positions;

  int64_t window_byte = 0;
  Coordinate window_entry;
  int window_run = 1;

  int64_t group = 0;
  std::optional<GroupSlots> slots;
  Quotient scale_entry;  // The group's number in all the output.
};

class StageLayout;
class StepLowering;
struct GroupNumbers;
struct PassContext;

// Turns the plain access of the flow's first or last array into one with the problem's steps, if that side has any.
// Slots in the tile are added to its `shared_scalars`.
class EndLowering {
 public:
  EndLowering(const PassContext& context, const Problem& problem, StepLowering& steps, int64_t& shared_scalars)
      : context_(context), problem_(problem), steps_(steps), shared_scalars_(shared_scalars) {}

  // Whether the array has pairs of scalars in memory.
  bool is_complex(size_t array) const;
  void attach(const StageLayout& layout, const Chain& chain, size_t array, Access& access);

 private:
  std::optional<Side> side_of(size_t array) const;
  GroupSlots place_slots(const std::optional<GroupNumbers>& in_tile);

  const PassContext& context_;
  const Problem& problem_;
  StepLowering& steps_;
  int64_t& shared_scalars_;
  std::optional<int64_t> slots_byte_;
};

// The same access, put to another use. One with no end stays as it is.
Access used_to(End::Use use, Access access);

inline bool only_measures(const Access& store) { return store.end && store.end->use == End::Use::measure; }

// The end on the launch's last store, or null.
const End* last_end(const LaunchPlan& launch);

// Where tiles do not hold whole groups, the last launch runs once more beforehand, only to measure.
void add_measuring_launch(Schedule& schedule);

// What such a launch fills, at the start of the workspace.
int64_t peaks_bytes(const Schedule& schedule, int64_t batch);

}  // namespace wingbeat::engine
