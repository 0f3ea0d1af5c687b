#include "engine/plan/field.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/prime_field.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kFloatFieldBits = 50;
constexpr int kMostSpareBits = 4;

int modulus_bits(const Problem& problem) {
  return std::max_element(problem.ntt.moduli.begin(), problem.ntt.moduli.end())->bits();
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
  const std::vector<Natural>& moduli = problem.ntt.moduli;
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
  if (arithmetic == Arithmetic::fp64) return {arithmetic, Scalar::u64};
  // Further multiples of a 256-bit prime would cost more in registers than they save in reductions.
  const int most = problem.type == Scalar::u256 ? 1 : kMostSpareBits;
  return {arithmetic, word_for(problem, arithmetic), 1 << std::min(spare_bits(problem, arithmetic), most)};
}

PipeWork multiplication_work(const Field& field) {
  const bool is_narrow = field.word == Scalar::u32;
  const double correction = field.headroom > 1 ? 0 : is_narrow ? 2 : 5;
  if (field.word == Scalar::u256) return {264, 32};
  switch (field.arithmetic) {
    case Arithmetic::shoup:
      return is_narrow ? PipeWork{4, 0} : field.is_rough() ? PipeWork{14, 2} : PipeWork{16, 4};
    case Arithmetic::montgomery:
      return is_narrow ? PipeWork{5, 1 + correction} : PipeWork{20, 10 + correction};
    case Arithmetic::barrett:
      return is_narrow ? PipeWork{5, 9} : PipeWork{20, 28};
    case Arithmetic::goldilocks:
      return {11, 9};
    case Arithmetic::fp64:
    case Arithmetic::unspecified:
      break;
  }
  return {6, 0};
}

PipeWork butterfly_work(const Field& field) {
  if (field.arithmetic == Arithmetic::fp64) return {3, 0};
  const double limbs = bytes_of(field.word) / 4.0;
  if (field.headroom == 1) return {0, 3 + 4 * limbs};
  const double reductions = field.headroom == 2 ? 2 : field.headroom == 4 || field.headroom == 8 ? 1 : 0.6;
  return {0, 2 * limbs + reductions * (limbs == 1 ? 1 : 2 * limbs + 1)};
}

}  // namespace wingbeat::engine
