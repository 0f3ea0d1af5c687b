// A stage pipeline. Each team of warps owns some of a pass's stages, and hands its tiles to the next team through two
// buffers in turn. For each tile a team calls `receive`, loads, `release`, computes, `reserve`, stores and `send`.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// `slot` is the buffer that the tile goes through.
template <class Ring, int kThreads>
struct TeamBlock : Block<Ring> {
  unsigned turn;  // How many tiles the block has taken before this one.

  static WB_INLINE int thread() { return static_cast<int>(static_cast<unsigned>(thread_index()) % kThreads); }
};

template <class Ring, int kThreads, unsigned kTiles>
struct TeamsOf {
  using Block = TeamBlock<Ring, kThreads>;

  template <int kTeam, class Work>
  static WB_INLINE void run(const Arguments& arguments, const Ring& ring, Work work) {
    if (thread_index() / kThreads != kTeam) return;
    const unsigned first = block_index() * kTiles;
    for (unsigned turn = 0; turn < kTiles && first + turn < arguments.groups; ++turn) {
      work(Block{{arguments, ring, first + turn, 0, turn % 2}, turn});
    }
  }

  // A barrier for one team. These take the odd names, and those between teams the even ones.
  template <int kTeam>
  static WB_INLINE void gather() {
    named_barrier<2 * kTeam + 1, kThreads>();
  }
};

// Two teams meet once for each tile. The reader has by then loaded the tile before, whose buffer is the next one used.
template <class Ring, int kThreads, unsigned kTiles>
struct BarrierTeams : TeamsOf<Ring, kThreads, kTiles> {
  using Block = TeamBlock<Ring, kThreads>;

  static WB_INLINE void start() {}

  template <int kTeam>
  static WB_INLINE void receive(const Block&) {
    named_barrier<2 * kTeam, 2 * kThreads>();
  }
  template <int kTeam>
  static WB_INLINE void release(const Block&) {}
  template <int kTeam>
  static WB_INLINE void reserve(const Block&) {}
  template <int kTeam>
  static WB_INLINE void send(const Block& block) {
    receive<kTeam + 1>(block);
  }
};

// From kFlagByte on, each team has a count of the tiles that it has been sent, and one of those that it has loaded.
template <class Ring, int kThreads, unsigned kTiles, int kFlagByte>
struct FlagTeams : TeamsOf<Ring, kThreads, kTiles> {
  using Block = TeamBlock<Ring, kThreads>;

  static WB_INLINE void start() {
    constexpr int kCounters = 16;
    if (thread_index() < kCounters) store_shared(kFlagByte + 4 * thread_index(), 0U);
    barrier();
  }

  template <int kTeam>
  static WB_INLINE void receive(const Block& block) {
    await_shared(kSent<kTeam>, block.turn + 1);
  }
  template <int kTeam>
  static WB_INLINE void release(const Block&) {
    count<kTeam>(kLoaded<kTeam>);
  }
  template <int kTeam>
  static WB_INLINE void reserve(const Block& block) {
    if (block.turn >= 2) await_shared(kLoaded<kTeam + 1>, block.turn - 1);
  }
  template <int kTeam>
  static WB_INLINE void send(const Block&) {
    count<kTeam>(kSent<kTeam + 1>);
  }

 private:
  template <int kTeam>
  static constexpr int kSent = kFlagByte + 8 * kTeam;
  template <int kTeam>
  static constexpr int kLoaded = kSent<kTeam> + 4;

  template <int kTeam>
  static WB_INLINE void count(int byte) {
    FlagTeams::template gather<kTeam>();
    if (Block::thread() == 0) signal_shared(byte);
  }
};

}  // namespace wb
