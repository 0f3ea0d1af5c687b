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

// `Shape` gives the passes, each one's tiles in a group, their sum, and a free word of shared memory for the ticket.
template <class Shape>
struct HandOver {
  // Returns once the pass before this block's has finished the group.
  static WB_INLINE Turn take_turn(const Arguments& arguments, const Shape& shape = {}) {
    if (thread_index() == 0) {
      const unsigned ticket = draw_ticket(arguments.counters);
      store_shared(shape.ticket_byte(), ticket);
      const Turn turn = decode(arguments, shape, ticket);
      if (turn.pass > 0) await(finished(arguments, turn.pass - 1, turn.group), shape.tiles_of(turn.pass - 1));
    }
    barrier();
    return decode(arguments, shape, load_shared<unsigned>(shape.ticket_byte()));
  }

  // A FIFO's slot is claimed just before the first pass's store, and the last pass reports as soon as it has loaded.
  // That keeps the FIFO, which must fit L2, as short as the lag. A barrier must follow this.
  template <class Block>
  static WB_INLINE void claim_slot(const Block& block, const Shape& shape = {}) {
    const Arguments& arguments = block.arguments;
    if (thread_index() != 0 || block.group < arguments.slots) return;
    const int last = shape.passes() - 1;
    await(finished(arguments, last, block.group - arguments.slots), shape.tiles_of(last));
  }

  // Tells the blocks that wait for this tile. A barrier must precede this.
  template <class Block>
  static WB_INLINE void report(const Block& block, int pass) {
    if (thread_index() == 0) signal(finished(block.arguments, pass, block.group));
  }

 private:
  static WB_INLINE unsigned* finished(const Arguments& arguments, int pass, unsigned group) {
    return arguments.counters + kTicketWords + static_cast<unsigned long long>(pass) * arguments.groups + group;
  }

  static WB_INLINE Turn decode(const Arguments& arguments, const Shape& shape, unsigned ticket) {
    Turn turn{0, ticket / shape.all_tiles(), ticket % shape.all_tiles()};
    WB_UNROLL
    for (int pass = 0; pass + 1 < shape.passes(); ++pass) {
      if (turn.pass == pass && turn.tile >= shape.tiles_of(pass)) {
        turn = {pass + 1, turn.group - arguments.lag, turn.tile - shape.tiles_of(pass)};
      }
    }
    // A group before the first has wrapped around, so one comparison covers both ends.
    if (turn.group >= arguments.groups) turn.pass = -1;
    return turn;
  }
};

template <int kTicketByte, unsigned... kTiles>
struct ConstantShape {
  static WB_INLINE int ticket_byte() { return kTicketByte; }
  static WB_INLINE int passes() { return sizeof...(kTiles); }
  static WB_INLINE unsigned all_tiles() { return (kTiles + ...); }
  static WB_INLINE unsigned tiles_of(int pass) {
    int index = 0;
    unsigned tiles = 0;
    ((tiles = index++ == pass ? kTiles : tiles), ...);
    return tiles;
  }
};

template <int kTicketByte, unsigned... kTiles>
using Joined = HandOver<ConstantShape<kTicketByte, kTiles...>>;

}  // namespace wb
