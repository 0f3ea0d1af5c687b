#include "engine/operators/ntt/tables.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>

#include "codelets/arguments.hpp"
#include "engine/common/host_limits.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/prime_field.hpp"
#include "engine/math/roots.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/operators/ntt/stages.hpp"

namespace wingbeat::engine {
namespace {

__extension__ using Uint128 = unsigned __int128;
using Residues = std::vector<Natural>;

// Puts constants and residues in the form that the codelets' multipliers take them.
class Encoder {
 public:
  Encoder(const Field& field, const PrimeField& prime)
      : field_(field),
        prime_(prime),
        p_(prime.modulus().limbs[0]),
        word_bytes_(bytes_of(field.word)),
        word_bits_(8 * word_bytes_),
        shift_(word_bits_ - prime.modulus().bits()) {}

  void write_constants(std::byte* to) const {
    const std::vector<Natural> words = multiplier_constants();
    write_word(inverse(), to + wb::kInverseByte);
    std::byte* doublings = to + round_up(std::ssize(words) * word_bytes_, kWidestAccessBytes);
    for (const Natural& word : words) to = write_word(word, to);
    for (int multiple = 2; multiple < field_.headroom; multiple *= 2) doublings = write_word(multiple * p_, doublings);
  }

  // What codelets/fields/reduction.hpp needs to take the caller's words modulo p.
  void write_reduction(Scalar stored, std::byte* to) const {
    if (stored == Scalar::u256) {
      Natural multiple = prime_.modulus();
      for (uint64_t bit = 0; bit < shift_; ++bit) multiple = multiple + multiple;
      write_word(multiple, to + wb::kMultipleByte);
      write_word(shift_ + 1, to + wb::kDivisorByte);
      return;
    }
    const uint64_t quotient = (stored == Scalar::u32 ? UINT32_MAX : UINT64_MAX) / p_;
    const uint64_t multiple = quotient * p_;
    write_word(quotient, write_word(0 - p_, to + wb::kDivisorByte));
    std::memcpy(to + wb::kMultipleByte, &multiple, sizeof multiple);
    write_factor(prescale(), to + wb::kOneByte);
    write_factor(prime_.multiply(prescale(), prime_.power(2, 32)), to + wb::kHalfRangeByte);
  }

  // What each residue must have been multiplied by: the word's range, for a reduction that divides by it.
  Natural prescale() const {
    const bool divides = field_.arithmetic == Arithmetic::montgomery || field_.arithmetic == Arithmetic::goldilocks;
    return divides ? prime_.power(2, word_bits_) : 1;
  }

  // What a product with a prepared filter divides by. A filter has no Shoup quotients, so it uses Montgomery's product.
  Natural filter_divisor() const {
    return field_.arithmetic == Arithmetic::shoup ? prime_.power(2, word_bits_) : prescale();
  }

  std::byte* write_factor(const Natural& residue, std::byte* to) const {
    const uint64_t w = residue.limbs[0];
    switch (field_.arithmetic) {
      case Arithmetic::shoup:
        return write_word(static_cast<uint64_t>((Uint128{w} << word_bits_) / p_), write_word(w, to));
      case Arithmetic::barrett:
        return write_word(w << shift_, to);
      case Arithmetic::fp64:
        return write_word(std::bit_cast<uint64_t>(2 * w > p_ ? -double(p_ - w) : double(w)), to);
      default:
        return write_word(residue, to);
    }
  }

 private:
  std::vector<Natural> multiplier_constants() const {
    switch (field_.arithmetic) {
      case Arithmetic::fp64:
        return {std::bit_cast<uint64_t>(double(p_)), std::bit_cast<uint64_t>(1 / double(p_))};
      case Arithmetic::shoup:
        return {p_, 0 - p_};
      case Arithmetic::barrett: {
        const Uint128 all_ones = ~Uint128{0} >> (128 - 2 * word_bits_);
        return {p_, shift_, p_ << shift_, static_cast<uint64_t>(all_ones / (p_ << shift_))};
      }
      default:
        return {prime_.modulus(), field_.word == Scalar::u256 ? 0 - inverse() : inverse()};
    }
  }

  std::byte* write_word(const Natural& word, std::byte* to) const {
    std::memcpy(to, word.limbs.data(), word_bytes_);
    return to + word_bytes_;
  }

  // Of p modulo 2^64. An odd number is its own inverse to three bits, and each of Newton's steps doubles that.
  uint64_t inverse() const {
    uint64_t x = p_;
    for (int bits = 3; bits < 64; bits *= 2) x *= 2 - p_ * x;
    return x;
  }

  const Field& field_;
  const PrimeField& prime_;
  uint64_t p_;
  int word_bytes_;
  int word_bits_;
  uint64_t shift_;
};

class ResidueTables {
 public:
  ResidueTables(const Problem& problem, size_t modulus, const PrimeField& prime, const Encoder& encoder)
      : problem_(problem), prime_(prime), prescale_(encoder.prescale()), scale_(ntt_scale(problem, modulus)) {
    if (convolves(problem)) scale_ = prime.multiply(scale_, encoder.filter_divisor());
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
      const Natural& twist = axes_.emplace_back(axis_roots(problem, modulus, axis)).twist;
      untwists_.push_back(problem.inverse || convolution_of(problem) ? prime.inverse(twist) : twist);
    }
  }

  Residues values_of(const Table& table) const {
    if (table.kind == Table::Kind::roots) return twiddles(table);
    if (table.kind == Table::Kind::unit_roots) return unit_roots(table);
    return in_stored_order(table, table.kind == Table::Kind::chirp ? twisted_chirp(table) : bluestein_filter(table));
  }

 private:
  Natural root(const Table& table, int sign) const {
    return table_root(problem_, prime_, axes_[table.axis].root, table, sign);
  }

  Natural twist(const Table& table) const {
    return prime_.power(table.sign < 0 ? axes_[table.axis].twist : untwists_[table.axis], table.twist_power);
  }

  Residues powers(const Natural& ratio, int64_t count, const Natural& first = 1) const {
    Residues values{first};
    values.reserve(count);
    while (std::ssize(values) < count) values.push_back(prime_.multiply(values.back(), ratio));
    return values;
  }

  Residues twiddles(const Table& table) const {
    const Natural w = root(table, table.sign);
    Residues columns{twist(table)};
    if (table.reversed_count == 0) columns = powers(prime_.power(w, table.step), table.count, columns[0]);
    // Each bit of a reversed index stands for a power of its own.
    for (int64_t bit = 1; std::ssize(columns) < table.count; bit *= 2) {
      const Natural ratio = prime_.power(w, table.reversed_count / (2 * bit * table.step));
      for (int64_t j = 0; j < bit; ++j) columns.push_back(prime_.multiply(columns[j], ratio));
    }
    Residues values;
    values.reserve(table.entries());
    Residues row(table.count, table.is_scaled ? prime_.multiply(scale_, prescale_) : prescale_);
    for (const int power : table.powers) {
      for (int64_t j = 0; power > 0 && j < table.count; ++j) row[j] = prime_.multiply(row[j], columns[j]);
      values.insert(values.end(), row.begin(), row.end());
    }
    return values;
  }

  Residues unit_roots(const Table& table) const {
    const int64_t order = table.length;
    Residues values = powers(root(table, table.sign), order, prescale_);
    if (table.count == order) return values;
    const Natural half = prime_.inverse(2);
    values.resize(3 * order);
    for (int64_t k = 0; k < order; ++k) {
      const Natural& opposite = values[(order - k) % order];
      values[order + k] = prime_.multiply(prime_.add(values[k], opposite), half);
      values[2 * order + k] = prime_.multiply(prime_.subtract(values[k], opposite), half);
    }
    return values;
  }

  // w^(j^2 / 2). The order is odd, so halving an exponent is multiplying it by (order + 1) / 2.
  Residues chirp(const Table& table, int sign) const {
    const int64_t order = table.length;
    const Residues roots = powers(prime_.power(root(table, sign), (order + 1) / 2), order);
    Residues values(order);
    for (int64_t j = 0; j < order; ++j) values[j] = roots[multiply_mod(j, j, order)];
    return values;
  }

  Residues twisted_chirp(const Table& table) const {
    Residues values = chirp(table, table.sign);
    const Residues twists = powers(twist(table), table.length, prescale_);
    for (int64_t j = 0; j < table.length; ++j) values[j] = prime_.multiply(values[j], twists[j]);
    values.resize(table.count);
    return values;
  }

  Residues bluestein_filter(const Table& table) const {
    const Natural share = prime_.multiply(prime_.inverse(table.count), prescale_);
    const Residues opposite = chirp(table, -table.sign);
    Residues kernel(table.count);
    for (int64_t j = 0; j < table.length; ++j) {
      kernel[j] = kernel[(table.count - j) % table.count] = prime_.multiply(opposite[j], share);
    }
    return host_dft(
        std::move(kernel), powers(prime_.default_root(table.count), table.count),
        [&](const Natural& sum, const Natural& a, const Natural& b) { return prime_.add(sum, prime_.multiply(a, b)); });
  }

  const Problem& problem_;
  const PrimeField& prime_;
  Natural prescale_;
  Natural scale_;
  std::vector<AxisRoots> axes_;
  Residues untwists_;
};

void write_copy(const Problem& problem, const Schedule& schedule, size_t modulus, std::byte* to) {
  const PrimeField prime(ntt_of(problem).moduli[modulus]);
  const Encoder encoder(*schedule.ring.field, prime);
  const ResidueTables residues(problem, modulus, prime, encoder);
  encoder.write_constants(to);
  encoder.write_reduction(problem.type, to);
  for (const PlacedTable& placed : schedule.tables) {
    std::byte* next = to + placed.byte;
    for (const Natural& residue : residues.values_of(placed.table)) next = encoder.write_factor(residue, next);
  }
}

}  // namespace

void write_field_tables(const Problem& problem, const Schedule& schedule, std::byte* to) {
  constexpr int64_t kWorthAThread = 1 << 20;
  const size_t copies = schedule.ring.moduli();
  const size_t wanted = std::min<size_t>(schedule.table_bytes / kWorthAThread, copies);
  const size_t workers = wanted > 1 ? std::min(wanted, usable_cores()) : 1;
  std::vector<std::future<void>> shares;
  for (size_t worker = 0; worker < workers; ++worker) {
    const auto policy = worker == 0 ? std::launch::deferred : std::launch::async | std::launch::deferred;
    shares.push_back(std::async(policy, [&, worker] {
      for (size_t copy = worker; copy < copies; copy += workers)
        write_copy(problem, schedule, copy, to + copy * schedule.table_bytes / copies);
    }));
  }
  for (std::future<void>& share : shares) share.get();
}

}  // namespace wingbeat::engine
