// A starter kernel runs any schedule that it is given as data, with the exact kernel's tiles, memory and hand-over. Its
// values are in local memory, and every operation on them is the exact kernel's, in the same order.
#pragma once

#include "codelets/boundary.hpp"
#include "codelets/cluster.hpp"
#include "codelets/opening.hpp"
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

template <class Steps, class Ring>
WB_INLINE void run_pass(const Machine<Ring>& machine, const AnyShape& shape, int pass) {
  using Value = typename Ring::Value;
  using Passes = HandOver<AnyShape>;
  const Block<Ring>& block = machine.block;
  const auto cluster = [&] { return ClusterHandOver{shape.ticket_byte(), shape.launch.cluster, shape.passes() - 1}; };
  const auto replacing = [](unsigned, int) { return [](Value& value, Value element) { value = element; }; };
  const Pass& own = shape.all[pass];
  const List<Step> steps = own.steps;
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
        Passes::report(block, pass);
        break;
      case Step::Kind::open_gates:
        cluster().open_gates(block);
        break;
      case Step::Kind::claim_inboxes:
        cluster().claim_inboxes(block, pass);
        break;
      case Step::Kind::await_inbox:
        cluster().await_inbox(block, pass, own.inbox[0], own.inbox[1], own.inbox[2]);
        break;
      case Step::Kind::free_inbox:
        cluster().free_inbox(block, pass);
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

// `Steps::run(machine, step)` does the steps that compute. A thread has kHeldBytes for its values and one line of
// scratch. No caller's code runs here, so `pointers[0]` is free to address the launch's description. Blocks do one tile
// each, even if the mapping has `resident`.
template <class Steps, int kHeldBytes>
WB_INLINE void run(const Arguments& arguments) {
  using Ring = typename Steps::Ring;
  using Value = typename Ring::Value;
  const char* const tables = static_cast<const char*>(arguments.tables[0]);
  const Launch& launch = *static_cast<const Launch*>(arguments.pointers[0]);
  const AnyShape shape{launch, entries_of(tables, launch.passes)};
  const bool is_joined = shape.passes() > 1 && launch.cluster == 1;
  const Turn turn = is_joined ? HandOver<AnyShape>::take_turn(arguments, shape)
                              : Turn{0, block_index() / launch.cluster, block_index() % launch.cluster};
  if (turn.pass < 0) return;

  const Block<Ring> block{arguments, {}, turn.group, turn.tile, launch.has_fifo ? turn.group % arguments.slots : 0};
  Value held[kHeldBytes / sizeof(Value)];
  const Machine<Ring> machine{block, launch, tables, held};
  WB_ROLLED
  for (int pass = turn.pass; pass < (is_joined ? turn.pass + 1 : shape.passes()); ++pass)
    run_pass<Steps>(machine, shape, pass);
}

}  // namespace wb::starter
