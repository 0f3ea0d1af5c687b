// Several passes in one launch, handing over through the shared memory of a cluster.
//
// Block r of a cluster does tile r of every pass. A pass sends each value straight to the inbox of the block whose tile
// of the next pass holds it. Each block has two gates: `full` counts the bytes that land in its inbox, and `free` the
// blocks that have emptied theirs. Both go through one phase for each hop. Clusters never wait for one another.
// Where sends are not counted, the cluster's barrier stands for each gate in turn.
#pragma once

#include "codelets/memory.hpp"

namespace wb {

// `block.slot` counts the groups that the block has finished.
struct ClusterHandOver {
  int full_gate;  // Its byte in shared memory. The other gate follows it.
  unsigned blocks;
  int hops;

  template <class Block>
  WB_INLINE void open_gates(const Block& block) const {
    if (block.slot > 0) return;
    if (thread_index() == 0) {
      make_gate(full_gate, 1);
      make_gate(free_gate(), blocks);
    }
    meet_cluster();
  }

  // Before a pass sends.
  template <class Block>
  WB_INLINE void claim_inboxes(const Block& block, int pass) const {
    if (phase(block, pass) == 0) return;
    if constexpr (sends_are_counted()) {
      await_gate(free_gate(), phase(block, pass) - 1);
    } else {
      await_cluster();
    }
  }

  // Before a pass loads. Its `extent` columns, of so many bytes each, are dealt to the blocks `columns` at a time.
  template <class Block>
  WB_INLINE void await_inbox(const Block& block, int pass, unsigned extent, unsigned columns, unsigned bytes) const {
    if constexpr (sends_are_counted()) {
      const unsigned first = lesser(block.tile * columns, extent);
      if (thread_index() == 0) arrive_expecting(full_gate, lesser(extent - first, columns) * bytes);
      await_gate(full_gate, phase(block, pass - 1));
    } else {
      arrive_in_cluster();
      await_cluster();
    }
  }

  // A barrier must precede this. After the last hop nobody would await it.
  template <class Block>
  WB_INLINE void free_inbox(const Block& block, int pass) const {
    const bool is_last = pass == hops && block.group + grid_blocks() / blocks >= block.arguments.groups;
    if constexpr (sends_are_counted()) {
      const unsigned thread = thread_index();
      if (!is_last && thread < blocks) arrive_at(thread, free_gate());
    } else if (!is_last) {
      arrive_in_cluster();
    }
  }

 private:
  WB_INLINE int free_gate() const { return full_gate + 8; }

  template <class Block>
  WB_INLINE unsigned phase(const Block& block, int hop) const {
    return block.slot * hops + hop;
  }
};

// The inboxes of a cluster, as one array that can only be written. Offsets are those of a single inbox that is long
// enough for all the dealt columns, so each block before the receiver takes kBlockScalars off them. `Dealt` gives the
// column. A view that moves along the columns counts its steps in the upper half of the shift.
template <class ScalarType, int kStart, class Dealt, unsigned kColumns, int kBlockScalars, int kGateByte>
struct Inboxes : Shared<ScalarType, kStart> {
  template <class Offset, class Cursor, int kCount>
  static WB_INLINE void write(const Cursor& cursor, long long shift, const Pack<ScalarType, kCount>& pack) {
    const unsigned rank = (Dealt::at(cursor) + static_cast<unsigned>(shift >> 32)) / kColumns;
    const int byte = Inboxes::template byte<Offset>(cursor, static_cast<int>(shift) - int(rank) * kBlockScalars);
    if constexpr (sizeof pack <= kWidestAccess) {
      send(rank, byte, pack, kGateByte);
    } else {
      const auto pieces = bit_cast<Pieces<Pack<ScalarType, kCount>, kWidestAccess>>(pack);
      WB_UNROLL
      for (int i = 0; i < pieces.kCount; ++i) send(rank, byte + i * kWidestAccess, pieces.piece[i], kGateByte);
    }
  }
};

}  // namespace wb
