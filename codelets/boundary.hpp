// Several passes in one launch, handing over through L2.
//
// Blocks draw tickets, and tickets run through steps: step s holds the tiles of pass p for group s - p * lag. A block
// only ever waits for lower tickets, whose blocks have already started, so no schedule can deadlock.
// The counters are the ticket, then for each pass a count of finished tiles for each group.
#pragma once

#include "codelets/index.hpp"

namespace wb {

inline constexpr int kTicketWords = 32;  // The ticket keeps a cache line to itself.

struct Turn {
  int pass;  // Negative when there is nothing to do.
  unsigned group;
  unsigned tile;
};

// kTiles are each pass's tiles in one group. kTicketByte is a free word of shared memory.
template <int kTicketByte, unsigned... kTiles>
struct Joined {
  static constexpr int kPasses = sizeof...(kTiles);

  // Returns once the pass before this block's has finished the group.
  static WB_INLINE Turn take_turn(const Arguments& arguments) {
    if (thread_index() == 0) {
      const unsigned ticket = draw_ticket(arguments.counters);
      store_shared(kTicketByte, ticket);
      const Turn turn = decode(arguments, ticket);
      if (turn.pass > 0) await(finished(arguments, turn.pass - 1, turn.group), tiles_of(turn.pass - 1));
    }
    barrier();
    return decode(arguments, load_shared<unsigned>(kTicketByte));
  }

  // A FIFO's slot is claimed just before the first pass's store, and the last pass reports as soon as it has loaded.
  // That keeps the FIFO, which must fit L2, as short as the lag. A barrier must follow this.
  template <class Block>
  static WB_INLINE void claim_slot(const Block& block) {
    const Arguments& arguments = block.arguments;
    if (thread_index() != 0 || block.group < arguments.slots) return;
    await(finished(arguments, kPasses - 1, block.group - arguments.slots), tiles_of(kPasses - 1));
  }

  // Tells the blocks that wait for this tile. A barrier must precede this.
  template <int kPass, class Block>
  static WB_INLINE void report(const Block& block) {
    if (thread_index() == 0) signal(finished(block.arguments, kPass, block.group));
  }

 private:
  static WB_INLINE unsigned tiles_of(int pass) {
    int index = 0;
    unsigned tiles = 0;
    ((tiles = index++ == pass ? kTiles : tiles), ...);
    return tiles;
  }

  static WB_INLINE unsigned* finished(const Arguments& arguments, int pass, unsigned group) {
    return arguments.counters + kTicketWords + static_cast<unsigned long long>(pass) * arguments.groups + group;
  }

  static WB_INLINE Turn decode(const Arguments& arguments, unsigned ticket) {
    constexpr unsigned kPerStep = (kTiles + ...);
    Turn turn{0, ticket / kPerStep, ticket % kPerStep};
    WB_UNROLL
    for (int pass = 0; pass + 1 < kPasses; ++pass) {
      if (turn.pass == pass && turn.tile >= tiles_of(pass)) {
        turn = {pass + 1, turn.group - arguments.lag, turn.tile - tiles_of(pass)};
      }
    }
    // A group before the first has wrapped around, so one comparison covers both ends.
    if (turn.group >= arguments.groups) turn.pass = -1;
    return turn;
  }
};

}  // namespace wb
