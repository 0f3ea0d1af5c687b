#include "engine/device/emulator/banks.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace wingbeat::engine {
namespace {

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
