// Counts one block's shared-memory bank conflicts. Threads run one at a time, so a warp's instruction is pieced
// together: it is the n-th access that each lane makes from one line, with one size and direction, since a barrier.
#pragma once

#include <vector>

#include "engine/device/emulator/emulator.hpp"

namespace wingbeat::engine {

class BankCounter {
 public:
  struct Kind {
    const char* file;
    int line;
    int size;
    bool writes;

    bool operator==(const Kind&) const = default;
  };

  explicit BankCounter(int threads) : threads_(static_cast<size_t>(threads)) {}

  void record(const Kind& kind, int thread, int byte);

  // Adds all that was recorded to `traffic`, and forgets it.
  void settle(BankTraffic& traffic);

 private:
  struct Accesses {
    Kind kind;
    std::vector<std::vector<int>> bytes_by_thread;
  };

  size_t threads_;
  std::vector<Accesses> accesses_;
};

}  // namespace wingbeat::engine
