// Filling device memory, and summing up what a transform wrote there, without copying either through the host.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/mapping/mapping.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// Each 32 bytes get seeded noise under `random`, and the bits of `fixed`.
struct Pattern {
  std::array<uint64_t, 4> random{};
  std::array<uint64_t, 4> fixed{};
};

inline constexpr int64_t kPatternBytes = 32;

// All ones: a NaN in every float type.
inline constexpr Pattern kPoisonPattern{{}, {~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}}};

// Valid input whose transform stays in range: reduced residues, any integers, or floats of one binade and either sign.
Pattern input_pattern(const Problem& problem);

// Every scalar of a side goes to one bucket, with a sign of its own. Integers give a hash in `sum` instead.
struct Bucket {
  double sum = 0;
  double squares = 0;

  bool operator==(const Bucket&) const = default;
};
using Digest = std::vector<Bucket>;

// Whether two outputs differ by no more than rounding explains. Integers must be equal.
bool agree(const Problem& problem, const Digest& a, const Digest& b);

class Probe {
 public:
  Probe(std::shared_ptr<Device> device, void* stream);

  // Only enqueues. The size is a multiple of kPatternBytes.
  void fill(std::span<std::byte> memory, const Pattern& pattern) const;

  // Waits for the stream. `data` addresses index zero.
  Digest digest(const Problem& problem, Side side, const std::byte* data) const;

 private:
  std::shared_ptr<Device> device_;
  void* stream_;
  std::unique_ptr<Kernel> kernel_;
  DeviceMemory buckets_;
};

// Decides which output is right without favouring any mapping: the one that most formulas agree on.
class Jury {
 public:
  explicit Jury(Problem form) : form_(std::move(form)) {}

  // Returns the mapping's camp, a number that it shares with those whose output is the same.
  size_t hear(const Mapping& mapping, Digest output);

  // The camp with the most formulas, or else with the most mappings. Nothing on a tie.
  std::optional<size_t> verdict() const;

  // Whether a mapping with another formula than this one has been heard.
  bool has_heard_besides(const Formula& formula) const;

  size_t members(size_t camp) const { return camps_.at(camp).members; }

 private:
  struct Camp {
    Digest output;
    std::set<std::string> formulas;
    size_t members = 0;
  };

  Problem form_;
  std::vector<Camp> camps_;
};

}  // namespace wingbeat::engine
