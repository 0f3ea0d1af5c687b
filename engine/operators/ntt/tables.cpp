#include "engine/operators/ntt/tables.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>

#include "codelets/arguments.hpp"
#include "engine/common/host_limits.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/operators/ntt/definition.hpp"

namespace wingbeat::engine {
namespace {

__extension__ using Uint128 = unsigned __int128;
using wb::field_tables::FactorForm;

// Modulo 2^64. An odd number is its own inverse to three bits, and each of Newton's steps doubles that.
uint64_t word_inverse(uint64_t odd) {
  uint64_t x = odd;
  for (int bits = 3; bits < 64; bits *= 2) x *= 2 - odd * x;
  return x;
}

FactorForm factor_form(const Field& field, const PrimeField& prime) {
  const int bytes = bytes_of(field.word);
  const uint64_t p = prime.modulus().limbs[0];
  return {.kind = field.arithmetic == Arithmetic::shoup      ? FactorForm::Kind::shoup
                  : field.arithmetic == Arithmetic::barrett  ? FactorForm::Kind::barrett
                  : field.arithmetic == Arithmetic::mersenne ? FactorForm::Kind::mersenne
                  : field.arithmetic == Arithmetic::fp64     ? FactorForm::Kind::fp64
                                                             : FactorForm::Kind::plain,
          .word_bytes = bytes,
          .shift = 8 * bytes - prime.modulus().bits(),
          .p = p,
          .inverse = word_inverse(p),
          .range = prime.power(2, 8 * bytes).limbs[0]};
}

Natural prescale_for(const Field& field, const PrimeField& prime) {
  const bool divides = field.arithmetic == Arithmetic::montgomery || field.arithmetic == Arithmetic::goldilocks;
  return divides ? prime.power(2, 8 * bytes_of(field.word)) : 1;
}

void write_copy(const Problem& problem, const Schedule& schedule, size_t modulus, std::byte* to) {
  const FieldTables tables(problem, *schedule.ring.field, modulus);
  tables.write_constants(to);
  for (const PlacedTable& placed : schedule.tables) tables.write(placed.table, to + placed.byte);
}

}  // namespace

FieldConstants::FieldConstants(const Field& field, Scalar stored, const Natural& modulus)
    : field_(field),
      stored_(stored),
      prime_(modulus),
      form_(factor_form(field, prime_)),
      prescale_(prescale_for(field, prime_)) {}

// A plain residue has no Shoup quotient, so the product with it is Montgomery's, which divides by the word's range.
Natural FieldConstants::product_divisor() const {
  return field_.arithmetic == Arithmetic::shoup ? Natural(form_.range) : prescale_;
}

FieldTables::FieldTables(const Problem& problem, const Field& field, size_t modulus)
    : FieldConstants(field, problem.type, ntt_of(problem).moduli[modulus]),
      residues_(problem, modulus, prime(), prescale(), product_divisor()) {}

void FieldConstants::write_constants(std::byte* to) const {
  write_reduction(to);
  write_factor(prime_.multiply(product_divisor(), prescale_), to + wb::kProductDivisorByte);
  const std::vector<Natural> words = multiplier_constants();
  write_word(form_.inverse, to + wb::kInverseByte);
  std::byte* doublings = to + round_up(std::ssize(words) * form_.word_bytes, kWidestAccessBytes);
  for (const Natural& word : words) to = write_word(word, to);
  for (int multiple = 2; multiple < field_.headroom; multiple *= 2)
    doublings = write_word(multiple * form_.p, doublings);
}

void FieldTables::write(const Table& table, std::byte* to) const {
  auto [scratch, residues, works] = steps(table);
  scratch.resize(residues);
  for (const wb::field_tables::Work& work : works) {
    for (int64_t entry = 0; entry < work.entries; ++entry) {
      const Natural value = wb::field_tables::value_of(prime(), work, scratch.data(), entry);
      if (work.to >= 0) {
        scratch[work.to + entry] = value;
      } else {
        write_factor(value, to, entry);
      }
    }
  }
}

std::vector<Natural> FieldConstants::multiplier_constants() const {
  const uint64_t p = form_.p;
  const auto shift = static_cast<uint64_t>(form_.shift);
  switch (field_.arithmetic) {
    case Arithmetic::fp64:
      return {std::bit_cast<uint64_t>(double(p)), std::bit_cast<uint64_t>(1 / double(p))};
    case Arithmetic::shoup:
      return {p, 0 - p};
    case Arithmetic::barrett: {
      const Uint128 all_ones = ~Uint128{0} >> (128 - 16 * form_.word_bytes);
      return {p, shift, p << shift, static_cast<uint64_t>(all_ones / (p << shift))};
    }
    default:
      return {prime_.modulus(), field_.word == Scalar::u256 ? 0 - form_.inverse : form_.inverse};
  }
}

// What codelets/fields/reduction.hpp needs to take the caller's words modulo p.
void FieldConstants::write_reduction(std::byte* to) const {
  if (stored_ == Scalar::u256) {
    Natural multiple = prime_.modulus();
    for (int bit = 0; bit < form_.shift; ++bit) multiple = multiple + multiple;
    write_word(multiple, to + wb::kMultipleByte);
    write_word(form_.shift + 1, to + wb::kDivisorByte);
    return;
  }
  const uint64_t quotient = (stored_ == Scalar::u32 ? UINT32_MAX : UINT64_MAX) / form_.p;
  const uint64_t multiple = quotient * form_.p;
  write_word(quotient, write_word(0 - form_.p, to + wb::kDivisorByte));
  std::memcpy(to + wb::kMultipleByte, &multiple, sizeof multiple);
  write_factor(prescale_, to + wb::kOneByte);
  write_factor(prime_.multiply(prescale_, prime_.power(2, 32)), to + wb::kHalfRangeByte);
}

void FieldConstants::write_factor(const Natural& residue, std::byte* table, int64_t entry) const {
  if (field_.word == Scalar::u256) {
    write_word(residue, table + entry * form_.word_bytes);
  } else {
    form_.write(table, entry, residue.limbs[0], [&] { return prime_.multiply(residue, form_.range).limbs[0]; });
  }
}

std::byte* FieldConstants::write_word(const Natural& word, std::byte* to) const {
  std::memcpy(to, word.limbs.data(), form_.word_bytes);
  return to + form_.word_bytes;
}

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
