#include "engine/operators/ntt/field.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/prime_field.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kFloatFieldBits = 50;
constexpr int kMostSpareBits = 4;

int modulus_bits(const Problem& problem) {
  return std::max_element(ntt_of(problem).moduli.begin(), ntt_of(problem).moduli.end())->bits();
}

// The narrowest that the arithmetic is exact in. Shoup's product needs a bit to spare.
Scalar word_for(const Problem& problem, Arithmetic arithmetic) {
  const int bits = modulus_bits(problem) + (arithmetic == Arithmetic::shoup ? 1 : 0);
  return problem.type == Scalar::u64 && bits <= 32 ? Scalar::u32 : problem.type;
}

int spare_bits(const Problem& problem, Arithmetic arithmetic) {
  return 8 * bytes_of(word_for(problem, arithmetic)) - modulus_bits(problem);
}

bool is_goldilocks(const Natural& modulus) { return modulus == Natural(kGoldilocks); }

// Empty if the arithmetic is exact for the problem.
std::string_view unmet_need(const Problem& problem, Arithmetic arithmetic) {
  const std::vector<Natural>& moduli = ntt_of(problem).moduli;
  if (arithmetic == Arithmetic::montgomery) return {};
  if (problem.type == Scalar::u256) return "u32 or u64 data; u256 has montgomery alone";
  if (arithmetic == Arithmetic::shoup && spare_bits(problem, arithmetic) == 0)
    return "primes under 2^31 in u32, or 2^63 in u64; barrett and montgomery take any";
  if (arithmetic == Arithmetic::fp64 && (problem.type != Scalar::u64 || modulus_bits(problem) > kFloatFieldBits)) {
    return "u64 data and primes under 2^50";
  }
  if (arithmetic == Arithmetic::goldilocks && !std::all_of(moduli.begin(), moduli.end(), is_goldilocks)) {
    return "the modulus 2^64 - 2^32 + 1";
  }
  return {};
}

}  // namespace

std::vector<Arithmetic> suitable_arithmetics(const Problem& problem) {
  std::vector<Arithmetic> all{Arithmetic::goldilocks, Arithmetic::shoup, Arithmetic::montgomery, Arithmetic::fp64,
                              Arithmetic::barrett};
  std::erase_if(all, [&](Arithmetic arithmetic) {
    return !unmet_need(problem, arithmetic).empty() ||
           word_for(problem, arithmetic) != word_for(problem, Arithmetic::montgomery);
  });
  return all;
}

Field field_for(const Problem& problem, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::unspecified) arithmetic = suitable_arithmetics(problem).front();
  if (const std::string_view need = unmet_need(problem, arithmetic); !need.empty()) {
    reject("arithmetic={} needs {}", name_of(arithmetic), need);
  }
  const std::vector<Natural>& moduli = ntt_of(problem).moduli;
  Field field{.arithmetic = arithmetic,
              .moduli = std::ssize(moduli),
              .has_small_prime = problem.type == Scalar::u64 && std::ranges::min(moduli).bits() <= 32,
              .takes_signed_words = has_signed_input(problem)};
  if (arithmetic == Arithmetic::fp64) return field;
  // Further multiples of a 256-bit prime would cost more in registers than they save in reductions.
  const int most = problem.type == Scalar::u256 ? 1 : kMostSpareBits;
  field.word = word_for(problem, arithmetic);
  field.headroom = 1 << std::min(spare_bits(problem, arithmetic), most);
  return field;
}

}  // namespace wingbeat::engine
