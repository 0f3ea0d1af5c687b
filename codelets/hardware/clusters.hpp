// Thread-block clusters, from sm_90 on. Blocks 0 to K - 1 of a grid form the first cluster, and so on; a block's rank
// is its place in its cluster. They talk through gates: barriers of 8 bytes in shared memory, which open once a count
// of arrivals and all the bytes that were announced have come, and then start on their next phase.
//
// A block must await all that is sent to it before it ends.
#pragma once

#include "codelets/hardware/memory.hpp"

// The starter kernels hold these calls on every architecture, and make them only where there are clusters.
#if __CUDA_ARCH__ >= 900
#define WB_IN_CLUSTER(...) asm volatile(__VA_ARGS__)
#else
#define WB_IN_CLUSTER(...)
#endif

// CUDA 12.0 has no store that counts itself at a gate.
#define WB_SENDS_ARE_COUNTED (100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1201)
#if WB_SENDS_ARE_COUNTED
#define WB_SEND(type, words) "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes" type " [%0], " words ", [%1];"
#else
#define WB_SEND(type, words) "st.shared::cluster" type " [%0], " words ";"
#endif

namespace wb {

// If not, a send is a plain store, and the cluster's barrier must do the work of gates.
WB_INLINE constexpr bool sends_are_counted() { return WB_SENDS_ARE_COUNTED; }

namespace hardware {

WB_INLINE unsigned remote_address([[maybe_unused]] unsigned rank, int byte) {
  unsigned address = shared_address(byte);
#if __CUDA_ARCH__ >= 900
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
#endif
  return address;
}

}  // namespace hardware

// Each phase will take this many arrivals. The gate can be used by whoever then meets this thread in `meet_cluster`.
WB_INLINE void make_gate(int byte, unsigned arrivals) {
  WB_IN_CLUSTER(
      "mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(hardware::shared_address(byte)),
      "r"(arrivals)
      : "memory");
}

// Returns once every thread of the cluster has called it. It orders nothing but the making of gates. It also empties
// L1, which is why tiles are handed over through gates instead.
WB_INLINE void meet_cluster() { WB_IN_CLUSTER("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory"); }

// The halves of a barrier that orders all accesses. Every thread of the cluster makes both calls, in turn.
WB_INLINE void arrive_in_cluster() { WB_IN_CLUSTER("barrier.cluster.arrive;" ::: "memory"); }
WB_INLINE void await_cluster() { WB_IN_CLUSTER("barrier.cluster.wait;" ::: "memory"); }

// One arrival at this block's own gate, whose phase then also waits for so many bytes.
WB_INLINE void arrive_expecting(int gate_byte, unsigned bytes) {
  WB_IN_CLUSTER("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(hardware::shared_address(gate_byte)),
                "r"(bytes)
                : "memory");
}

// One arrival at a block's gate, after every access to shared memory that happened before it in this block.
WB_INLINE void arrive_at(unsigned rank, int gate_byte) {
  WB_IN_CLUSTER("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(hardware::remote_address(rank, gate_byte))
                : "memory");
}

// Stores 4, 8 or 16 aligned bytes in a block's shared memory, some time later, and counts them at its gate.
template <class T>
WB_INLINE void send(unsigned rank, int byte, const T& value, int gate_byte) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  [[maybe_unused]] const auto words = bit_cast<Pack<unsigned, sizeof(T) / 4>>(value);
  [[maybe_unused]] const unsigned to = hardware::remote_address(rank, byte);
  [[maybe_unused]] const unsigned gate = hardware::remote_address(rank, gate_byte);
  if constexpr (sizeof(T) == 4) {
    WB_IN_CLUSTER(WB_SEND(".b32", "%2")::"r"(to), "r"(gate), "r"(words.part[0]));
  } else if constexpr (sizeof(T) == 8) {
    WB_IN_CLUSTER(WB_SEND(".v2.b32", "{%2, %3}")::"r"(to), "r"(gate), "r"(words.part[0]), "r"(words.part[1]));
  } else {
    WB_IN_CLUSTER(WB_SEND(".v4.b32", "{%2, %3, %4, %5}")::"r"(to), "r"(gate), "r"(words.part[0]), "r"(words.part[1]),
                  "r"(words.part[2]), "r"(words.part[3]));
  }
}

// Returns once this phase of the block's own gate has opened, counting from 0, and sees the bytes that were sent in it.
// The gate must be in that phase or the next.
WB_INLINE void await_gate(int byte, unsigned phase) {
  WB_IN_CLUSTER(
      "{ .reg .pred is_open; again: mbarrier.try_wait.parity.shared.b64 is_open, [%0], %1;"
      " @!is_open bra again; }" ::"r"(hardware::shared_address(byte)),
      "r"(phase & 1)
      : "memory");
}

}  // namespace wb

#undef WB_IN_CLUSTER
#undef WB_SEND
#undef WB_SENDS_ARE_COUNTED
