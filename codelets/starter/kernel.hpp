// A starter kernel runs any schedule that it is given as data, with the exact kernel's tiles, memory and hand-over. Its
// values are in local memory, and every operation on them is the exact kernel's, in the same order.
#pragma once

#include "codelets/boundary.hpp"
#include "codelets/starter/access.hpp"

namespace wb::starter {

struct AnyShape {
  const Launch& launch;
  const Pass* all;

  WB_INLINE int ticket_byte() const { return launch.ticket_byte; }
  WB_INLINE int passes() const { return launch.passes.count; }
  WB_INLINE unsigned all_tiles() const { return launch.all_tiles; }
  WB_INLINE unsigned tiles_of(int pass) const { return all[pass].tiles; }
};

// `Steps::run(machine, step)` does the steps that compute. A thread has kHeldBytes for its values and one line of
// scratch. The first of the caller's pointers is the launch.
template <class Steps, int kHeldBytes>
WB_INLINE void run(const Arguments& arguments) {
  using Ring = typename Steps::Ring;
  using Value = typename Ring::Value;
  using Passes = HandOver<AnyShape>;
  const char* const tables = static_cast<const char*>(arguments.tables[0]);
  const Launch& launch = *static_cast<const Launch*>(arguments.pointers[0]);
  const AnyShape shape{launch, entries_of(tables, launch.passes)};
  const Turn turn = shape.passes() > 1 ? Passes::take_turn(arguments, shape) : Turn{0, block_index(), 0};
  if (turn.pass < 0) return;

  const Block<Ring> block{arguments, {}, turn.group, turn.tile, launch.has_fifo ? turn.group % arguments.slots : 0};
  Value held[kHeldBytes / sizeof(Value)];
  const Machine<Ring> machine{block, launch, tables, held};
  const auto replacing = [](unsigned, int) { return [](Value& value, Value element) { value = element; }; };
  const List<Step> steps = shape.all[turn.pass].steps;
  WB_ROLLED
  for (int number = 0; number < steps.count; ++number) {
    const Step& step = machine.entries(steps)[number];
    switch (step.kind) {
      case Step::Kind::barrier:
        barrier();
        break;
      case Step::Kind::claim_slot:
        Passes::claim_slot(block, shape);
        break;
      case Step::Kind::report:
        Passes::report(block, turn.pass);
        break;
      case Step::Kind::load:
        transfer<Direction::read>(machine, step, replacing);
        break;
      case Step::Kind::store:
        transfer<Direction::write>(machine, step, replacing);
        break;
      case Step::Kind::rescale:
        machine.for_each_line(step, [&](unsigned, int, Value* line) {
          for (int j = 0; j < step.radix; ++j) line[j] = block.ring.scale(line[j], block.factor(step.number));
        });
        break;
      default:
        Steps::run(machine, step);
    }
  }
}

}  // namespace wb::starter
