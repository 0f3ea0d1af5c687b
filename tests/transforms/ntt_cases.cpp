#include "tests/transforms/ntt_cases.hpp"

#include <fmt/core.h>

#include <array>
#include <string>

namespace wingbeat::testing {
namespace {

using Cases = std::vector<Case>;

std::vector<std::string> arithmetics(int word_bits, int prime_bits) {
  std::vector<std::string> names{"montgomery", "barrett"};
  if (prime_bits != 32 && prime_bits != 64) names.emplace_back("shoup");
  if (word_bits == 64 && prime_bits <= 50) names.emplace_back("fp64");
  return names;
}

// Long runs of butterflies in each direction and order, since lazy values grow along them.
void add_growth(const std::string& ring, const std::string& arithmetic, Cases& cases) {
  const auto add = [&](const char* shape, const char* options, const char* mapping) {
    cases.push_back(
        {fmt::format("ntt {} {} {}", shape, ring, options), fmt::format("{} arithmetic={}", mapping, arithmetic)});
  };
  add("2^11", "batch=3", "[64*32] threads=64");
  add("2^16", "negacyclic oorder=reversed", "[16*16+16*16] columns=16 threads=256");
  add("2^14", "negacyclic inverse iorder=reversed batch=2", "[32*8+8*8] columns=8 threads=128 split=0");
}

void add_classes(Cases& cases) {
  for (const auto& [bits, modulus] : kClassPrimes) {
    for (const int word : {32, 64}) {
      if (bits > word || (word == 64 && bits < 32)) continue;
      const std::string ring = fmt::format("u{} modulus={}", word, modulus);
      cases.push_back({fmt::format("ntt 2^12 {} negacyclic batch=3", ring)});
      for (const std::string& arithmetic : arithmetics(word, bits)) add_growth(ring, arithmetic, cases);
    }
    if (bits < 64) continue;
    for (const char* options : {"negacyclic oorder=reversed", "inverse coset=5"}) {
      cases.push_back({fmt::format("ntt 2^10 u256 modulus={} {}", modulus, options), "[8*4+4*8] columns=4 threads=32"});
    }
  }
  for (const char* name : {"goldilocks", "montgomery", "barrett"}) add_growth("u64 field=goldilocks", name, cases);
}

void add_tiny_primes(Cases& cases) {
  const auto add = [&](const std::string& type, const std::string& arithmetic) {
    cases.push_back({fmt::format("ntt 2 {} modulus=3,5,7 batch=99 scale=2", type),
                     "[2] columns=32 threads=32 arithmetic=" + arithmetic});
    cases.push_back({fmt::format("ntt 64 {} modulus=193,257 batch=38 inverse coset=5", type),
                     "[8*8] columns=4 threads=32 arithmetic=" + arithmetic});
  };
  for (const int word : {32, 64}) {
    for (const std::string& arithmetic : arithmetics(word, 9)) add(fmt::format("u{}", word), arithmetic);
  }
  add("u256", "montgomery");
  // One kernel serves a whole list, so a tiny prime must survive the arithmetic that its large neighbour needs.
  for (const auto& [bits, modulus] : kClassPrimes) {
    if (bits != 31 && bits != 50 && bits != 64) continue;
    for (const std::string& arithmetic : arithmetics(64, bits)) {
      cases.push_back({fmt::format("ntt 64 u64 modulus=193,{} batch=38 inverse coset=5", modulus),
                       "[8*8] columns=4 threads=32 arithmetic=" + arithmetic});
    }
  }
}

struct Crossing {
  int length;
  const char* mapping;  // Its radices read the same backwards, so it serves an inverse too.
};

constexpr std::array kBoundaries{Crossing{64, "copy*[8*8]*copy columns=8 threads=64"},
                                 Crossing{256, "[8*4*8] columns=2 threads=64"},
                                 Crossing{1024, "[8*4+4*8] columns=8 threads=32"},
                                 Crossing{1024, "[4*8+8*4] columns=4 threads=32 ring=1 lag=1 split=0"},
                                 Crossing{1024, "[8*4|4*8] columns=8 vector=2 threads=32"},
                                 Crossing{4096, "[4*4+4*4|4*4] columns=16 threads=64 split=0"}};

// Rings and options take turns. Their numbers are primes, so that each meets every boundary, order and direction.
std::string problem_in_turn(size_t turn, int length, bool reversed_input, bool reversed_output, bool inverse) {
  constexpr std::array kRings{"u32 field=babybear",
                              "u64 modulus=576460756061519873",
                              "u256 field=bn254",
                              "u64 field=goldilocks",
                              "u32 modulus=469762049,40961,786433",
                              "u64 modulus=1125899865948161",
                              "u64 modulus=18446744073707716609,65537,1152921504606584833"};
  constexpr std::array kOptions{"",
                                "negacyclic",
                                "coset=7",
                                "inplace",
                                "extend=4",
                                "negacyclic inplace scale=-3",
                                "pad",
                                "extend=2 coset=3",
                                "negacyclic coset=5 norm=none",
                                "coset=3 inplace",
                                "pad negacyclic"};
  std::string options = kOptions[turn % kOptions.size()];
  if (options.starts_with("extend")) {
    if (!inverse) length /= options[7] - '0';
    if (inverse) options.replace(0, 6, "scale");
  }
  if (options.starts_with("pad") && !(inverse ? reversed_output : reversed_input)) length -= length / 4 + 1;
  return fmt::format("ntt {} {} batch=9 {}{}{}{}", length, kRings[turn % kRings.size()], options,
                     inverse ? " inverse" : "", reversed_input ? " iorder=reversed" : "",
                     reversed_output ? " oorder=reversed" : "");
}

void add_boundaries(Cases& cases) {
  constexpr int kRounds = 3;
  size_t turn = 0;
  for (const auto& [length, mapping] : kBoundaries) {
    for (int form = 0; form < 8 * kRounds; ++form, ++turn) {
      cases.push_back(
          {problem_in_turn(turn, length, (form & 1) != 0, (form & 2) != 0, (form & 4) != 0), mapping, turn % 5 == 0});
    }
  }
}

void add_presets(Cases& cases) {
  for (const char* preset :
       {"512 u64 field=goldilocks", "512 u64 field=goldilocks-plonky2", "512 u32 field=babybear",
        "512 u32 field=babybear-sppark", "512 u32 field=koalabear", "128 u256 field=bn254",
        "128 u256 field=bn254-halo2", "128 u256 field=bls12-381", "256 u32 field=ml-kem", "256 u32 field=ml-dsa"}) {
    cases.push_back({fmt::format("ntt {} batch=37", preset)});
    cases.push_back({fmt::format("ntt {} batch=37 inverse inplace", preset), "", true});
  }
}

// Each is run forwards and, unless it extends, backwards, by the default plan.
constexpr std::array kOtherProblems{
    // Mixed radix. The first three primes are the largest of their classes that are 1 mod 2^7 * 9 * 25 * 7 * 11.
    "4620 u32 modulus=1066665601 batch=3 negacyclic", "25200 u64 modulus=18446744073686544001 coset=3",
    "693 u64 modulus=1125899898076801 batch=5", "3 u32 field=babybear batch=300", "245760 u32 field=babybear inplace",
    "255 u64 field=goldilocks batch=7 negacyclic", "234 u256 field=bn254 batch=3",
    "1586 u32 modulus=4053257729 batch=3",
    // Bluestein.
    "257 u64 field=goldilocks batch=5", "771 u64 field=goldilocks batch=3 coset=7 inplace",
    "983 u256 field=bn254 batch=2", "508 u32 field=koalabear batch=5 negacyclic",
    "134 u64 modulus=4611686018307337217,1931418113 batch=6",
    // Roots.
    "1024 u64 modulus=1152921504606584833,12289 negacyclic root=smallest batch=3x2",
    "256 u32 modulus=7681,8380417 negacyclic root=62,1753 batch=2x3",
    // Layouts and ranks.
    "1 u64 field=goldilocks batch=70",
    "2^14 u32 field=babybear batch=37 istride=37 idist=1 ostride=40 odist=1 oorder=reversed",
    "2^13 u32 field=babybear batch=24 istride=24 idist=1 ostride=24 odist=1 extend=2 coset=31",
    "256 u32 field=ml-kem batch=3x5 istride=-3 idist=1,800 ostride=1 odist=-256,768",
    "64 u256 field=bls12-381 batch=5 istride=-5 idist=1 ostride=2 odist=131",
    "512 u32 modulus=12289,469762049,4293918721 batch=3x4 idist=512,1536 odist=2048,512 negacyclic",
    "128 u64 modulus=257,576460756061519873 batch=4x2 idist=128,0 odist=256,128",
    "64x64 u32 field=babybear batch=3 negacyclic iorder=reversed",
    "256x512 u64 field=goldilocks oorder=reversed inplace", "12x100 u32 field=babybear batch=2 pad coset=5",
    "16x64 u64 modulus=576460756061519873 batch=2 extend=2 oorder=reversed",
    "6x8x5 u32 field=babybear batch=2 root=smallest"};

void add_other_problems(Cases& cases) {
  for (const std::string problem : kOtherProblems) {
    cases.push_back({"ntt " + problem});
    if (problem.find("extend") == std::string::npos) cases.push_back({"ntt " + problem + " inverse", "", true});
  }
  cases.insert(cases.end(),
               {{"ntt 64 u32 field=babybear batch=70 oorder=reversed", "[64] columns=32 threads=32"},
                {"ntt 257 u64 field=goldilocks batch=3", "[bluestein257(32+16)] columns=16 threads=32"},
                {"ntt 771 u64 field=goldilocks batch=3", "[bluestein257(32*16)|3] columns=3,32 threads=96"},
                {"ntt 771 u64 field=goldilocks batch=3 inverse", "[3+bluestein257(16*32)] columns=32,3 threads=96"},
                {"ntt 4620 u64 modulus=4611686018416646401 batch=3", "[11*7+5*12] columns=16 threads=128"},
                {"ntt 4620 u32 modulus=2144419201 batch=3 inverse negacyclic", "[4*15|7*11] columns=16 threads=128"}});
}

}  // namespace

std::vector<Case> ntt_cases() {
  Cases cases;
  add_classes(cases);
  add_tiny_primes(cases);
  add_boundaries(cases);
  add_presets(cases);
  add_other_problems(cases);
  for (Case& one : cases) one.worst_case = true;
  cases.insert(cases.begin(), {{"ntt 2^24 u32 field=koalabear inplace"},
                               {"ntt 2^23 u64 field=goldilocks inverse iorder=reversed coset=7"},
                               {"ntt 2^20 u256 field=bls12-381 inverse"},
                               {"ntt 2^22 u64 modulus=576460756061519873 negacyclic oorder=reversed inplace"},
                               {"ntt 2^20 u32 field=babybear extend=8 coset=31 oorder=reversed"}});
  return cases;
}

}  // namespace wingbeat::testing
