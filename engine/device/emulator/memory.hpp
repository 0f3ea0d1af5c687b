// Checks every access that one submission makes. A fault is thrown as an Error that says what happened; who made the
// access, and from which line, is for the caller to add.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/device/emulator/emulator.hpp"
#include "engine/device/emulator/shadow.hpp"

namespace wingbeat::engine {

// The order is that of wb::Caching.
enum class LoadKind { normal, streamed, l2, whole_lines, constant };

// Whether a read found a value. One that did not may yet prove to be a race with a write that is still to come.
enum class Found { value, unwritten };

class GlobalMemory {
 public:
  explicit GlobalMemory(const Submission& submission);

  // Forgets the counters' signals, since launch order says more. Their values stay.
  void start_launch() { counters_.clear(); }

  Found read(const void* address, int size, LoadKind kind, const Observer& reader);
  void write(const void* address, int size, const Observer& writer);
  Found combine(const void* address, int size, const Observer& combiner);
  void prefetch(const void* address) const;
  // Checks an atomic access, and returns the counter's signals.
  Signals& counter(const unsigned* address, const Observer& user);

  // Like "byte 96 of region 1".
  std::string place_of(const void* address) const;

 private:
  struct Rights {
    bool holds_data = false;
    bool writable = false;
  };

  Rights rights_at(const void* address, int size, const char* access) const;
  Rights rights_to_write(const void* address, int size) const;
  void forbid_counters(const void* address, int size, const char* access) const;

  std::vector<Region> regions_;  // The last is Submission::zeroed.
  Shadow shadow_;
  std::map<uint64_t, Signals> counters_;  // By address.
};

class SharedMemory {
 public:
  explicit SharedMemory(int size) : bytes_(static_cast<size_t>(size)) {}

  Found read(int byte, int size, const Observer& reader);
  void write(int byte, int size, const Observer& writer);
  Found combine(int byte, int size, const Observer& combiner);
  // A send's write, which is over at `landed`.
  void receive(int byte, int size, const Observer& sender, Stamp landed);
  // Any later access to the gate's bytes is a fault.
  void reserve_for_gate(int byte, const Observer& maker, Stamp gate);
  std::byte* at(int byte) { return bytes_.data() + byte; }
  bool holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bytes_.data()) < bytes_.size();
  }

 private:
  void check_bounds(int byte, int size, const char* access) const;
  void write_until(int byte, int size, const Observer& writer, Stamp done);

  std::vector<std::byte> bytes_;
  Shadow shadow_;
};

// Zeroed, and backed by real memory only where it is touched.
std::shared_ptr<std::byte> map_memory(size_t bytes);

// Counts one block's shared-memory bank conflicts.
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
