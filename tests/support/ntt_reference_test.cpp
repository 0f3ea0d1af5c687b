// The ntt reference against other ecosystems' values, the defining sums, and what a transform is for.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "tests/support/accuracy.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/ntt_answers.hpp"
#include "tests/support/ntt_reference.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/residues.hpp"

namespace wingbeat::testing {
namespace {

using engine::parse_problem;
using Doubles = std::vector<double>;

Doubles transformed(const std::string& problem, const Doubles& values) {
  return ntt_reference(parse_problem(problem), values);
}

Doubles residues_for(const std::string& problem, uint64_t seed = 1, ResidueKind kind = ResidueKind::uniform) {
  return seeded_residues(parse_problem(problem), seed, kind);
}

Limbs element(const Doubles& values, size_t index, size_t limbs) {
  Limbs value{};
  for (size_t limb = 0; limb < limbs; ++limb) value[limb] = word_in(values[index * limbs + limb]);
  return value;
}

// The image of the polynomial X lists the points, and Horner's rule gives the value at each.
void expect_evaluation(const std::string& text) {
  INFO(text);
  const engine::Problem problem = parse_problem(text);
  const WideModulus modulus(ntt_of(problem).moduli[0].limbs);
  const size_t limbs = limbs_in(problem.type);
  const Doubles input = residues_for(text);
  Doubles monomial(input.size());
  monomial[limbs] = carrying(problem.type, 1);
  const Doubles points = ntt_reference(problem, monomial);
  const Doubles output = ntt_reference(problem, input);
  std::vector<Limbs> seen;
  size_t wrong = 0;
  for (size_t k = 0; k < output.size() / limbs; ++k) {
    Limbs sum{};
    seen.push_back(element(points, k, limbs));
    for (size_t j = input.size() / limbs; j-- > 0;) {
      sum = modulus.add(modulus.multiply(sum, seen.back()), modulus.reduce(element(input, j, limbs)));
    }
    wrong += sum != element(output, k, limbs) ? 1 : 0;
  }
  CHECK(wrong == 0);
  std::sort(seen.begin(), seen.end());
  CHECK(std::adjacent_find(seen.begin(), seen.end()) == seen.end());
}

// Algorithm 9 of FIPS 203, and with one more layer, algorithm 41 of FIPS 204.
Doubles by_layers(const Doubles& input, uint64_t q, uint64_t zeta, int layers) {
  const WordModulus modulus({q});
  std::vector<uint64_t> f(input.size());
  std::transform(input.begin(), input.end(), f.begin(), word_in);
  for (int length = 128, count = 1; length >= 256 >> layers; length /= 2) {
    for (int start = 0; start < 256; start += 2 * length, ++count) {
      uint64_t exponent = 0;
      for (int bit = 0; bit < layers; ++bit) exponent = 2 * exponent + (count >> bit & 1);
      for (int j = start; j < start + length; ++j) {
        const uint64_t t = power(modulus, zeta, {exponent}) * f[j + length] % q;
        f[j + length] = (f[j] + q - t) % q;
        f[j] = (f[j] + t) % q;
      }
    }
  }
  return carried(f);
}

TEST_SUITE_BEGIN("support");

TEST_CASE("long division agrees with doubling and adding") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    // Limbs of all ones or nearly none make the quotient's guesses go wrong.
    auto next = [counter = 100 * seed](size_t size) mutable {
      Limbs value{};
      for (size_t i = 0; i < size; ++i, counter += 2) {
        value[i] = std::array<uint64_t, 4>{1, UINT64_MAX, 1ULL << 63, scramble(counter)}[scramble(counter + 1) % 4];
      }
      return value;
    };
    const WideModulus modulus(next(1 + seed % 4));
    const Limbs a = modulus.reduce(next(4));
    const Limbs b = next(4);
    Limbs product{};
    for (int bit = 255; bit >= 0; --bit) {
      product = modulus.add(modulus.add(product, product), (b[bit / 64] >> bit % 64 & 1) != 0 ? a : Limbs{});
    }
    CHECK(modulus.multiply(a, b) == product);
  }
}

TEST_CASE("the ntt reference gives the known answers") {
  for (const NttAnswer& answer : kNttAnswers) {
    CHECK_MESSAGE(answer.is_in(transformed(answer.problem, answer.input())), answer.problem);
  }
}

TEST_CASE("the quick ntt reference equals the direct sum") {
  for (const char* problem :
       {"ntt 64 u32 field=babybear", "ntt 480 u32 field=babybear coset=31", "ntt 254 u32 field=koalabear",
        "ntt 771 u64 field=goldilocks", "ntt 100 u64 field=goldilocks pad extend=3 negacyclic coset=7",
        "ntt 256 u64 modulus=18446744073707716609 negacyclic oorder=reversed", "ntt 234 u256 field=bn254",
        "ntt 128 u256 field=bls12-381 extend=2 oorder=reversed", "ntt 256 u32 field=ml-dsa"}) {
    expect_evaluation(problem);
  }
}

TEST_CASE("the ntt reference follows the standards' algorithms") {
  const Doubles kem = residues_for("ntt 256 u32 field=ml-kem");
  const Doubles dsa = residues_for("ntt 256 u32 field=ml-dsa");
  CHECK(same_bits(transformed("ntt 256 u32 field=ml-kem", kem), by_layers(kem, 3329, 17, 7)));
  CHECK(same_bits(transformed("ntt 256 u32 field=ml-dsa", dsa), by_layers(dsa, 8380417, 1753, 8)));
}

TEST_CASE("the inverse ntt reference undoes the forward one") {
  struct Pair {
    std::string both;
    std::string forward{};
    std::string inverse{};
  };
  for (const Pair& pair :
       std::vector<Pair>{{"ntt 256 u32 field=ml-kem batch=2"},
                         {"ntt 256 u32 field=ml-dsa", "scale=-1", "scale=8380416"},
                         {"ntt 5x100 u32 field=babybear pad coset=3 batch=2"},
                         {"ntt 128 u256 field=bn254 negacyclic", "oorder=reversed", "iorder=reversed"},
                         {"ntt 4x32 u32 modulus=257,7681 root=smallest batch=4", "iorder=reversed", "oorder=reversed"},
                         {"ntt 128 u32 modulus=257", "scale=255", "norm=none"}}) {
    const Doubles input = residues_for(pair.both);
    const Doubles output = transformed(pair.both + " " + pair.forward, input);
    CHECK_MESSAGE(same_bits(transformed(pair.both + " inverse " + pair.inverse, output), input), pair.both);
  }
}

TEST_CASE("seeded residues are reduced by their own row's modulus, and reach it") {
  for (const ResidueKind kind : {ResidueKind::uniform, ResidueKind::extremes, ResidueKind::largest}) {
    const Doubles values = residues_for("ntt 16 u32 modulus=17,97 batch=200x2", 1, kind);
    std::array<uint64_t, 2> largest{};
    for (size_t i = 0; i < values.size(); ++i) largest[i / 16 % 2] = std::max(largest[i / 16 % 2], word_in(values[i]));
    CHECK(largest == std::array<uint64_t, 2>{16, 96});
  }
  const Doubles shared = residues_for("ntt 16 u32 modulus=97,17 batch=2 idist=0");
  CHECK(same_bits({shared.begin(), shared.begin() + 16}, {shared.begin() + 16, shared.end()}));
  const Doubles words = residues_for("ntt 1024 u64 field=goldilocks", 1, ResidueKind::any_words);
  CHECK(std::any_of(words.begin(), words.end(), [](double word) { return word_in(word) > 0xffffffff00000001; }));
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
