#include "engine/device/emulator/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <span>

#include "engine/common/error.hpp"

namespace wingbeat::engine {
namespace {

uint64_t number_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

int64_t offset_in(const Region& region, const void* address) {
  return static_cast<int64_t>(number_of(address) - number_of(region.first));
}

bool holds(const Region& region, const void* address, int size) {
  const int64_t offset = offset_in(region, address);
  return offset >= 0 && static_cast<uint64_t>(offset) + static_cast<uint64_t>(size) <= region.size;
}

// Below zero inside the region.
int64_t distance_from(const Region& region, const void* address) {
  const int64_t offset = offset_in(region, address);
  return offset < 0 ? -(offset + 1) : offset - static_cast<int64_t>(region.size);
}

[[noreturn]] void report_race(const Race& race, const Observer& observer, const char* access, const char* memory,
                              const std::string& place) {
  if (race.other.is_of_gate() && race.other.tick == Stamp::kLastTick) {
    fail(Fault::device, "{} of a gate, in shared memory at {}", access, place);
  }
  if (race.other.is_of_gate()) {
    fail(Fault::device, "missing wait: nothing orders this {} of shared memory at {} after the send to it in phase {}",
         access, place, uint32_t{race.other.tick});
  }
  fail(Fault::device, "{}-{} race in {} memory at {}: nothing orders this {} after thread {} of block {}",
       race.other_wrote ? "write" : "read", access, memory, place, access, uint32_t{race.other.thread},
       race.other.block - observer.first_block);
}

// Counts one block's shared-memory bank conflicts. Threads run one at a time, so a warp's instruction is pieced
// together: it is the n-th access that each lane makes from one line, with one size and direction, since a barrier.
constexpr size_t kBanks = 32;
constexpr int kWordBytes = 4;

// The wavefronts for the `index`-th access of lanes that are served together, or 0 if none of them made one. Accesses
// are aligned and of one size, so two of them collide exactly when their first words do.
int wavefronts_for(std::span<const std::vector<int>> lanes, size_t index) {
  std::array<std::array<int, kBanks>, kBanks> words;
  std::array<int, kBanks> depths{};
  int deepest = 0;
  for (const std::vector<int>& bytes : lanes) {
    if (index >= bytes.size()) continue;
    const int word = bytes[index] / kWordBytes;
    const size_t bank = static_cast<size_t>(word) % kBanks;
    int* const end = words[bank].data() + depths[bank];
    if (std::find(words[bank].data(), end, word) != end) continue;  // A broadcast.
    *end = word;
    deepest = std::max(deepest, ++depths[bank]);
  }
  return deepest;
}

}  // namespace

GlobalMemory::GlobalMemory(const Submission& submission)
    : regions_(submission.regions.begin(), submission.regions.end()) {
  regions_.push_back({submission.zeroed.data(), submission.zeroed.size(), true, true});
}

std::string GlobalMemory::place_of(const void* address) const {
  const auto nearest = std::min_element(regions_.begin(), regions_.end(), [&](const Region& a, const Region& b) {
    return distance_from(a, address) < distance_from(b, address);
  });
  const std::string name =
      nearest + 1 == regions_.end() ? "the zeroed region" : fmt::format("region {}", nearest - regions_.begin());
  return fmt::format("byte {} of {} ({} bytes)", offset_in(*nearest, address), name, nearest->size);
}

GlobalMemory::Rights GlobalMemory::rights_at(const void* address, int size, const char* access) const {
  bool inside = false;
  Rights rights;
  for (const Region& region : regions_) {
    if (!holds(region, address, size)) continue;
    inside = true;
    rights.holds_data |= region.holds_data;
    rights.writable |= region.writable;
  }
  if (!inside || (number_of(address) & static_cast<uint64_t>(size - 1)) != 0) {
    fail(Fault::device, "{} {} of {} bytes in global memory at {}", inside ? "misaligned" : "out-of-bounds", access,
         size, place_of(address));
  }
  return rights;
}

void GlobalMemory::forbid_counters(const void* address, int size, const char* access) const {
  if (!holds(regions_.back(), address, size)) return;
  const auto next = counters_.upper_bound(number_of(address) - sizeof(unsigned));
  if (next != counters_.end() && next->first < number_of(address) + static_cast<uint64_t>(size)) {
    fail(Fault::device, "race in global memory at {}: a plain {} of a counter", place_of(address), access);
  }
}

Found GlobalMemory::read(const void* address, int size, LoadKind kind, const Observer& reader) {
  const Rights rights = rights_at(address, size, "read");
  if (!rights.writable) return rights.holds_data ? Found::value : Found::unwritten;
  if (kind == LoadKind::constant) {
    fail(Fault::device, "Caching::constant read of writable global memory at {}", place_of(address));
  }
  forbid_counters(address, size, "read");
  const Shadow::Reading reading = shadow_.read(number_of(address), size, reader);
  if (reading.race) report_race(*reading.race, reader, "read", "global", place_of(address));
  if (reading.from_other_block && kind != LoadKind::l2) {
    fail(Fault::device,
         "stale read of global memory at {}: another block of this launch wrote it, so it needs Caching::l2",
         place_of(address));
  }
  return reading.unwritten && !rights.holds_data ? Found::unwritten : Found::value;
}

GlobalMemory::Rights GlobalMemory::rights_to_write(const void* address, int size) const {
  const Rights rights = rights_at(address, size, "write");
  if (!rights.writable) fail(Fault::device, "write to read-only global memory at {}", place_of(address));
  forbid_counters(address, size, "write");
  return rights;
}

Found GlobalMemory::combine(const void* address, int size, const Observer& combiner) {
  const Rights rights = rights_to_write(address, size);
  const Shadow::Reading reading = shadow_.combine(number_of(address), size, combiner);
  if (reading.race) report_race(*reading.race, combiner, "write", "global", place_of(address));
  return reading.unwritten && !rights.holds_data ? Found::unwritten : Found::value;
}

void GlobalMemory::write(const void* address, int size, const Observer& writer) {
  rights_to_write(address, size);
  if (const auto race = shadow_.write(number_of(address), size, writer, writer.now)) {
    report_race(*race, writer, "write", "global", place_of(address));
  }
}

void GlobalMemory::prefetch(const void* address) const { rights_at(address, 1, "prefetch"); }

Signals& GlobalMemory::counter(const unsigned* address, const Observer& user) {
  if (const auto known = counters_.find(number_of(address)); known != counters_.end()) return known->second;
  rights_at(address, sizeof(unsigned), "use of a counter");
  if (!holds(regions_.back(), address, sizeof(unsigned))) {
    fail(Fault::device, "counter outside the zeroed region, at {}", place_of(address));
  }
  // Checked as a write, so that any plain access that is not ordered before it is a race.
  write(address, sizeof(unsigned), user);
  Signals& signals = counters_[number_of(address)];
  signals.start_at(*address);
  return signals;
}

void SharedMemory::check_bounds(int byte, int size, const char* access) const {
  const bool inside = byte >= 0 && static_cast<size_t>(byte) + static_cast<size_t>(size) <= bytes_.size();
  if (!inside || (byte & (size - 1)) != 0) {
    fail(Fault::device, "{} {} of {} bytes in shared memory at byte {} of {}", inside ? "misaligned" : "out-of-bounds",
         access, size, byte, bytes_.size());
  }
}

Found SharedMemory::read(int byte, int size, const Observer& reader) {
  check_bounds(byte, size, "read");
  const Shadow::Reading reading = shadow_.read(static_cast<uint64_t>(byte), size, reader);
  if (reading.race) report_race(*reading.race, reader, "read", "shared", fmt::format("byte {}", byte));
  return reading.unwritten ? Found::unwritten : Found::value;
}

Found SharedMemory::combine(int byte, int size, const Observer& combiner) {
  check_bounds(byte, size, "write");
  const Shadow::Reading reading = shadow_.combine(static_cast<uint64_t>(byte), size, combiner);
  if (reading.race) report_race(*reading.race, combiner, "write", "shared", fmt::format("byte {}", byte));
  return reading.unwritten ? Found::unwritten : Found::value;
}

void SharedMemory::write(int byte, int size, const Observer& writer) { write_until(byte, size, writer, writer.now); }

void SharedMemory::reserve_for_gate(int byte, const Observer& maker, Stamp gate) {
  write_until(byte, sizeof(uint64_t), maker, {gate.block, gate.thread, Stamp::kLastTick});
}

void SharedMemory::receive(int byte, int size, const Observer& sender, Stamp landed) {
  check_bounds(byte, size, "send");
  const std::optional<Race> race = shadow_.write(static_cast<uint64_t>(byte), size, sender, landed);
  if (!race) return;
  const Stamp other = race->other;
  const std::string place =
      fmt::format("byte {} of block {}", byte, landed.block - Stamp::kGateBlocks - sender.first_block);
  if (other.tick == Stamp::kLastTick) report_race(*race, sender, "write", "shared", place);
  // A send that overwrites an unread value looks the same as a read that did not wait for its send.
  fail(Fault::device, "inbox reused too soon{}: nothing orders this send to {} after {}",
       race->other_wrote ? "" : ", or a missing wait", place,
       other.is_of_gate()
           ? fmt::format("another in phase {}", uint32_t{other.tick})
           : fmt::format("a {} by its thread {}", race->other_wrote ? "write" : "read", uint32_t{other.thread}));
}

void SharedMemory::write_until(int byte, int size, const Observer& writer, Stamp done) {
  check_bounds(byte, size, "write");
  if (const auto race = shadow_.write(static_cast<uint64_t>(byte), size, writer, done)) {
    report_race(*race, writer, "write", "shared", fmt::format("byte {}", byte));
  }
}

std::shared_ptr<std::byte> map_memory(size_t bytes) {
  const size_t size = std::max<size_t>(bytes, 1);
  void* const first = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (first == MAP_FAILED) {
    fail(Fault::out_of_memory, "the emulator cannot allocate {} bytes: use a smaller problem", bytes);
  }
  madvise(first, size, MADV_NOHUGEPAGE);  // Stacks and strided arrays touch little of their span.
  return {static_cast<std::byte*>(first), [size](std::byte* mapped) { munmap(mapped, size); }};
}

void BankCounter::record(const Kind& kind, int thread, int byte) {
  auto same = std::find_if(accesses_.begin(), accesses_.end(), [&](const Accesses& each) { return each.kind == kind; });
  if (same == accesses_.end()) same = accesses_.insert(same, {kind, std::vector<std::vector<int>>(threads_)});
  same->bytes_by_thread[static_cast<size_t>(thread)].push_back(byte);
}

void BankCounter::settle(BankTraffic& traffic) {
  for (auto& [kind, bytes_by_thread] : accesses_) {
    // Accesses of 8 bytes are served half a warp at a time, and of 16 bytes a quarter.
    const size_t together = kBanks / static_cast<size_t>(std::max(kind.size / kWordBytes, 1));
    for (size_t first = 0; first < threads_; first += together) {
      const std::span lanes(&bytes_by_thread[first], std::min(together, threads_ - first));
      for (size_t index = 0;; ++index) {
        const int wavefronts = wavefronts_for(lanes, index);
        if (wavefronts == 0) break;
        traffic.wavefronts += wavefronts;
        traffic.conflicts += wavefronts - 1;
      }
    }
    for (std::vector<int>& bytes : bytes_by_thread) bytes.clear();
  }
}

}  // namespace wingbeat::engine
