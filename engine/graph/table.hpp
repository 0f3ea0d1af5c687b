// What a constant table holds. Plans only describe their tables; the runtime fills them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace wingbeat::engine {

struct Table {
  enum class Kind {
    roots,              // Row r, entry j: w^(powers[r] * (step * j + start)), with w = exp(sign 2 pi i / length).
    chirp,              // exp(sign pi i j^2 / length).
    bluestein_filter,   // The spectrum of the conjugate chirp, over `count`.
    rader_filter,       // The spectrum of the roots in the generator's reverse order, over `count`.
    rader_order,        // The powers of a generator modulo `length`, as 32-bit integers.
    matrices,           // The 2x2 matrix of each bit of `axis`.
    dense_base,         // The base of `axis` by columns: a word of sign bits for each `step` rows, up to `length`.
    tensor_base,        // The same for the tensor cores: four words for each lane, 16 columns and `step` rows.
    unit_roots,         // In a prime field: a unit's roots, and their even and odd parts if `count` has room.
    window,             // The entries of window=.
    points,             // For layers: row r has their point r, each as two factors. The first's order is `length`.
    bins_by_positions,  // In a prime field, entry k + bins * j: w^(k j), twisted once for each `step` of j.
  };

  // A filter is stored in the order that threads read it: entry (d0, d1, ...), d0 fastest, is bin sum of d * weight.
  struct Digit {
    int64_t extent = 0;
    int64_t weight = 0;
    bool operator==(const Digit&) const = default;
  };

  Kind kind = Kind::roots;
  int sign = -1;
  int64_t length = 0;
  int64_t count = 0;
  int64_t step = 1;
  int64_t start = 0;
  std::vector<int> powers{1};
  std::vector<Digit> digits;
  size_t axis = 0;

  // In a prime field, w is a power of the axis's root, or of the default root of this order.
  int64_t root_order = 0;
  int64_t twist_power = 0;     // Each root is first multiplied by this power of the axis's twist.
  int64_t reversed_count = 0;  // If not zero, step * j is bit-reversed among this many.
  int64_t bins = 0;
  bool is_scaled = false;  // Each entry is multiplied by the transform's scale.

  int64_t entries() const {
    int64_t stored = 1;
    for (const Digit& digit : digits) stored *= digit.extent;
    return digits.empty() ? count * static_cast<int64_t>(powers.size()) : stored;
  }

  // For the step that stores a filter.
  template <class Work>
  void give_digits_to(Work& work) const {
    for (const Digit& digit : digits) {
      if (digit.extent > 1) work.digits[work.digit_count++] = {digit.extent, digit.weight};
    }
  }

  bool operator==(const Table&) const = default;
};

// Writes each value, converted by `narrow`.
template <class Value, class Narrow>
void write_all(const std::vector<Value>& values, std::byte* to, Narrow narrow) {
  for (const Value& value : values) {
    const auto stored = narrow(value);
    std::memcpy(to, &stored, sizeof stored);
    to += sizeof stored;
  }
}

}  // namespace wingbeat::engine
