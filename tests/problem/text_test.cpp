#include <doctest/doctest.h>

#include <cmath>
#include <utility>

#include "engine/problem/options.hpp"
#include "tests/problem/random_problem.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;
using Pairs = std::vector<std::pair<std::string, std::string>>;

const Pairs kSpellings{
    {"Hadamard 96 U32 block=2^3 Transposed base = 4", "hadamard 96 u32 base=4 transposed block=8"},
    {"structured 4 f16 round=Stage matrices=1,2,2,4 ; .5,0,0,-1",
     "structured 4 f16 matrices=1,2,2,4;0.5,0,0,-1 round=stage"},
    {"  FFT\t2^10   F32\r\n", "fft 1024 f32"},
    {"fft 4 x 8 f32 Batch = 2 x3 istride=1 , 4 idist= 96,32", "fft 4x8 f32 batch=2x3 istride=1,4 idist=96,32"},
    {"fft 8 f16 batch=1 norm=backward scale=+1 compute=f32 istride=1 odist=8", "fft 8 f16"},
    {"fft 8 f16 centered compute=f16 pad scale=.5 norm=none inplace inverse",
     "fft 8 f16 inverse inplace norm=none scale=0.5 pad centered compute=f16"},
    {"rfft 4x1018 f32 inplace istride=1020,1", "rfft 4x1018 f32 inplace"},
    {"dst1 3 bf16 batch=0 istride=-2^2", "dst1 3 bf16 batch=0 istride=-4"},
    {"fft 8 f32 batch=2 idist=2147483656", "fft 8 f32 batch=2 idist=2147483656"},
    {"NTT 8 U32 Scale=-2^4 modulus = 0X11, +97 batch=0 root=0x2,33 iorder=natural coset=1 extend=1",
     "ntt 8 u32 batch=0 modulus=17,97 root=2,33 scale=-16"},
    {"ntt 2^30 u256 Field=BLS12-381 coset=10^40 negacyclic",
     "ntt 1073741824 u256 field=bls12-381 negacyclic coset=1" + std::string(40, '0')},
    {"fft 2^30 f64 batch=2^28", "fft 1073741824 f64 batch=268435456"},
};

const Pairs kRefusals{
    {"", "OP SHAPE TYPE"},
    {"fft 8", "OP SHAPE TYPE"},
    {"ftt 8 f32", "unknown operator 'ftt'"},
    {"fft 8 u32", "fft does not take u32"},
    {"rfft 8 f32 round=stage", "'round' does not apply to rfft"},
    {"fft 12 f16 round=stage", "power-of-two"},
    {"fft 8 f32 block=4", "'block' does not apply to fft"},
    {"hadamard 6 f32", "block=2"},
    {"hadamard 1028 f32", "ends at 1024"},
    {"hadamard 92 f32 base=92", "no base of order 92"},
    {"hadamard 64 f32 base=12", "12 times a power of two"},
    {"hadamard 64 f32 base='a b", "no closing quote"},
    {"hadamard 64 f32 block=0", "block= cannot be"},
    {"hadamard 64 f32 block=24", "must divide"},
    {"hadamard 24 f32 block=8 pad", "drop one"},
    {"hadamard 24 f32 round=stage", "power-of-two"},
    {"hadamard 8 u32 inverse", "norm=none"},
    {"hadamard 8 u32 scale=2", "never scaled"},
    {"hadamard 8 u32 compute=f64", "computes in itself"},
    {"hadamard 8 f32 compute=u32", "compute=u32 does not apply"},
    {"subset-zeta 8 f16", "does not take f16"},
    {"subset-zeta 8 f32 norm=none", "'norm' does not apply"},
    {"superset-zeta 12 u32", "add pad"},
    {"structured 8 f32", "needs matrices="},
    {"structured 8 f32 matrices=1,2,3", "not a 2x2 matrix"},
    {"structured 8 f32 matrices=1,2,3,nan", "finite"},
    {"structured 8 f32 matrices=1,2,3,1e60", "overflows f32"},
    {"structured 8 f32 matrices=1,2,3,4;1,2,3,4", "each of the 3 stages"},
    {"structured 8 f32 matrices=1,2,2,4 inverse", "singular"},
    {"structured 8 f32 matrices=0.1,0.3,0.3,0.9 inverse", "singular"},
    {"ntt 2 u64 field=goldilocks otype=u32", "cannot hold every residue"},
    {"ntt 2 u32 modulus=17,257 batch=2 otype=u8", "modulo 257"},
    {"convolve 2 u32 via=ntt modulus=4293918721 otype=i32", "cannot hold every residue"},
    {"ntt 2 u32 field=babybear otype=f32", "cannot hold every residue"},
    {"ntt 256 u32 field=babybear pad extend=2 inplace", "extend= takes 256 to 512"},
    {"fft 8 u256", "does not take u256 data"},
    {"hadamard 8 u256", "does not take u256 data"},
    {"hadamard 8 u32 negacyclic", "'negacyclic' does not apply to hadamard"},
    {"ntt 8 u64", "ntt needs a prime"},
    {"ntt 8 f64 modulus=17", "does not take f64"},
    {"ntt 7 u32 field=babybear", "p - 1 = 2^27 * 3 * 5. Add pad"},
    {"ntt 2^28 u32 field=babybear", "no root of order 268435456"},
    {"ntt 16 u32 batch=2 modulus=97,17 negacyclic", "modulus 17 has no root of order 32"},
    {"ntt 67 u32 modulus=269", "at least 132"},
    {"ntt 29 u256 modulus=59", "primes over 13"},
    {"ntt 8 u32 field=babybear root=440564289", "but order 134217728"},
    {"ntt 8 u32 modulus=17 negacyclic root=2", "twice the length"},
    {"ntt 12 u32 modulus=13 root=5", "does not have order 12"},
    {"ntt 8 u32 modulus=17 root=0", "does not have order 8"},
    {"ntt 8 u32 modulus=17 root=19", "not reduced"},
    {"ntt 8 u32 batch=2 modulus=17,97 root=2", "one for each modulus"},
    {"ntt 2^30 u64 field=goldilocks root=smallest", "takes too long"},
    {"ntt 8 u32 modulus=1649", "not an odd prime"},
    {"ntt 1 u32 modulus=2", "not an odd prime"},
    {"ntt 1 u32 modulus=0", "not an odd prime"},
    {"ntt 8 u32 batch=2 modulus=17,,97", "modulus= cannot be ''"},
    {"ntt 8 u256 modulus=2^256", "at most 256 bits"},
    {"ntt 8 u256 modulus=2^255", "the limit is 255"},
    {"ntt 8 u32 field=goldilocks", "use u64"},
    {"ntt 8 u64 field=bn254", "use u256"},
    {"ntt 8 u32 batch=3 modulus=17,97", "a multiple of 2"},
    {"ntt 8 u32 field=m31", "unknown field 'm31'"},
    {"ntt 8 u32 field=babybear modulus=17", "not both"},
    {"ntt 128 u32 field=ml-kem", "needs the shape 256, in u32 or u64"},
    {"ntt 256 u256 field=ml-dsa", "needs the shape 256, in u32 or u64"},
    {"ntt 256 u32 field=ml-kem oorder=natural", "'oorder' does not apply to field=ml-kem"},
    {"ntt 8 u32 batch=2 modulus=97,17 coset=34", "zero under modulus 17"},
    {"ntt 8 u32 modulus=17 extend=0", "extend= cannot be"},
    {"ntt 8 u32 modulus=17 extend=2 inverse", "forward only"},
    {"ntt 8 u32 modulus=17 extend=2 inplace", "extend= takes 8 to 16"},
    {"ntt 2^30 u64 field=goldilocks extend=2", "past the limit"},
    {"ntt 8 u64 field=goldilocks extend=2^62", "past the limit"},
    {"ntt 2^28 u256 field=bn254 batch=2^30", "2^57"},
    {"ntt 6 u32 modulus=97 oorder=reversed", "oorder=reversed needs power-of-two"},
    {"ntt 6 u32 modulus=97 pad iorder=reversed", "6 is not one"},
    {"ntt 8 u32 modulus=97 extend=3 iorder=reversed", "24 is not one"},
    {"ntt 8 u32 modulus=17 iorder=bitrev", "unknown iorder"},
    {"ntt 8 u32 modulus=17 norm=ortho", "use backward or none"},
    {"ntt 8 u32 modulus=17 scale=-0.5", "scale= cannot be '-0.5'"},
    {"ntt 8 u32 modulus=17 compute=u32", "'compute' does not apply to ntt"},
    {"ntt 8 u32 modulus=17 round=stage", "'round' does not apply to ntt"},
    {"ntt 8 u32 modulus=17 centered", "'centered' does not apply to ntt"},
    {"fft 8 float", "unknown type 'float'"},
    {"fft 8 f64x2 compute=f64", "does not apply to f64x2 data"},
    {"fft 0 f32", "at least 1"},
    {"fft -4 f32", "at least 1"},
    {"fft 4x f32", "the shape cannot be '4x'"},
    {"fft 1e3 f32", "the shape cannot be"},
    {"fft 2^64 f32", "the shape cannot be"},
    {"fft 99999999999999999999 f32", "the shape cannot be"},
    {"fft 1073741825 f32", "limit is 2^30"},
    {"fft 2x2x2x2x2x2x2x2x2 f32", "9 axes"},
    {"fft 2 f32 batch=1x1x1x1x1x1x1x1x1", "9 axes"},
    {"fft 2^30x2^30x2^30 f32", "2^58"},
    {"fft 8 f32 batch=0x2^62x2^62", "2^58"},
    {"fft 8 f32 batch=-1", "negative"},
    {"fft 8 f32 istride=2^56", "2^58"},
    {"fft 1 f32 ostride=-9223372036854775808", "2^58"},
    {"dct1 4x1 f32", "at least 2"},
    {"fft 8 f32 backwards", "unknown option 'backwards'"},
    {"fft 8 f32 \x1b[2J", "'\\x1b[2j'"},
    {"fft 8 f32 inverse INVERSE", "'inverse' is repeated"},
    {"fft 8 f32 inverse=0", "takes no value"},
    {"fft 8 f32 batch", "needs a value"},
    {"fft 8 f32 modulus=17", "'modulus' does not apply to fft"},
    {"fft 8 f32 window=\"a b.npy\"", "window=a b.npy is no use"},
    {"rfft 8 f32 centered", "'centered' does not apply to rfft"},
    {"fft 8 f32 norm=unit", "unknown norm 'unit'"},
    {"fft 8 f32 scale=nan", "finite"},
    {"fft 8 f32 scale=0,5", "finite"},
    {"fft 8 f32 scale=1e300", "compute=f64"},
    {"fft 8 bf16 compute=f16", "compute=f16 does not apply"},
    {"fft 8 bf16 compute=bf16", "compute=bf16 does not apply"},
    {"fft 8 f64 compute=f32", "compute=f32 does not apply"},
    {"fft 8 f32 compute=e12m2", "2 to 11 exponent bits"},
    {"fft 8x8 f32 istride=1", "needs 2"},
    {"fft 8 f32 batch=2x2 odist=8", "needs 2"},
    {"fft 8 f32 batch=2 istride=2", "needs idist="},
    {"fft 8 f32 ostride=0", "overlaps itself"},
    {"fft 8 f32 inplace istride=2", "one layout"},
    {"fft 6 f32 inplace pad", "pad takes 6 to 8"},
    {"rfft 8 f32 batch=2 inplace idist=8", "start at the same bytes"},
    {"rfft 8 f32 batch=2 inplace istride=2 idist=10", "another row's spectrum"},
    {"fft 8 f32" + std::string(262144, ' '), "limit is 262144"},
};

Problem any_problem(ProblemDraws& draws) {
  return draws.legal_problem(draws.between(0, 2) == 0 ? &ProblemDraws::ntt_text : &ProblemDraws::text);
}

}  // namespace

TEST_SUITE_BEGIN("problem");

TEST_CASE("spellings have one canonical text") {
  for (const auto& [written, canonical] : kSpellings) CHECK(to_text(parse_problem(written)) == canonical);
}

TEST_CASE("a refusal names its cause") {
  for (const auto& [text, cause] : kRefusals) {
    const std::string refusal = refusal_of(text);
    const std::string context = fmt::format("{} gave '{}'", shown(text), refusal);
    CHECK_MESSAGE(refusal.find(cause) != std::string::npos, context);
  }
}

TEST_CASE("canonical text parses back to the same value") {
  ProblemDraws draws(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const Problem problem = any_problem(draws);
    CAPTURE(to_text(problem));
    CHECK(parse_problem(to_text(problem)) == problem);
    CHECK(parse_problem(to_text(normalised(problem))) == normalised(problem));
  }
}

TEST_CASE("damaged text is refused, or means what it prints") {
  constexpr std::string_view kLetters = "0123456789x^,=-+.e \xff";
  ProblemDraws draws(2);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = to_text(any_problem(draws));
    const int64_t position = draws.between(0, std::ssize(text) - 1);
    const int64_t removed = draws.between(0, 1);
    const int64_t repeats = draws.between(1, 2) == 1 ? 1 : 17;
    text.replace(position, removed, repeats, kLetters[draws.between(0, std::ssize(kLetters) - 1)]);
    if (!refusal_of(text).empty()) continue;
    ++accepted;
    CHECK(parse_problem(to_text(parse_problem(text))) == parse_problem(text));
  }
  CHECK(accepted > 100);
}

TEST_CASE("options can be asked about and replaced") {
  CHECK(names_option("fft 8 f32 Batch = 1", "batch"));
  CHECK(!names_option("fft 8 f32 inverse", "batch"));
  CHECK(!names_option("fft 8 f32", "fft"));
  CHECK(with_options("fft 8 f32 batch=2 inverse", "pad batch=3") == "fft 8 f32 inverse pad batch=3");
}

TEST_CASE("the total scale follows NumPy and SciPy") {
  const auto scale = [](const char* text) { return total_scale(parse_problem(text)); };
  CHECK(scale("fft 8 f32") == 1);
  CHECK(scale("fft 8 f32 inverse norm=forward") == 1);
  CHECK(scale("fft 8 f32 inverse norm=none scale=3") == 3);
  CHECK(scale("rfft 4x4 f32 norm=ortho scale=2") == 0.5);
  CHECK(scale("fft 5 f32 pad norm=forward") == 1.0 / 8);
  CHECK(scale("dct1 5 f32 inverse") == 1.0 / 8);
  CHECK(scale("dst1 7 f32 inverse") == 1.0 / 16);
  CHECK(scale("dct2 4x1 f32 inverse") == 1.0 / 16);
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
