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
template <int kTicketByte, bool kHasRing, unsigned... kTiles>
struct Joined {
  static constexpr int kPasses = sizeof...(kTiles);

  static WB_INLINE Turn take_turn(const Arguments& arguments) {
    if (thread_index() == 0) {
      const unsigned ticket = draw_ticket(arguments.counters);
      store_shared(kTicketByte, ticket);
      wait_for(arguments, decode(arguments, ticket));
    }
    barrier();
    return decode(arguments, load_shared<unsigned>(kTicketByte));
  }

  static WB_INLINE unsigned slot(const Arguments& arguments, const Turn& turn) {
    return kHasRing ? turn.group % arguments.slots : 0;
  }

  static WB_INLINE void finish(const Arguments& arguments, const Turn& turn) {
    if (turn.pass == kPasses - 1 && !kHasRing) return;
    barrier();
    if (thread_index() == 0) signal(finished(arguments, turn.pass, turn.group));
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

  static WB_INLINE void wait_for(const Arguments& arguments, const Turn& turn) {
    if (turn.pass > 0) wait_for_producer(arguments, turn);
    if (turn.pass == 0 && kHasRing && turn.group >= arguments.slots) wait_for_slot(arguments, turn);
  }

  static WB_INLINE void wait_for_producer(const Arguments& arguments, const Turn& turn) {
    await(finished(arguments, turn.pass - 1, turn.group), tiles_of(turn.pass - 1));
  }

  static WB_INLINE void wait_for_slot(const Arguments& arguments, const Turn& turn) {
    await(finished(arguments, kPasses - 1, turn.group - arguments.slots), tiles_of(kPasses - 1));
  }
};

}  // namespace wb
