// Literal residues are from Python's pow and %, unless another source is named.
#include "engine/operators/ntt/definition.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "engine/math/integers.hpp"
#include "engine/problem/layout.hpp"
#include "tests/problem/random_problem.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;
using Texts = std::vector<std::string>;

Natural number(std::string_view text) { return parse_natural(text).value(); }

std::string root_text(const std::string& problem, size_t axis = 0) {
  return to_text(defining_root(parse_problem(problem), 0, axis));
}

// The forward transform of 0, 1, 2, ..., by the definition and in natural order.
Texts transform_of_ramp(const std::string& text) {
  const Problem problem = parse_problem(text);
  const PrimeField field(ntt_of(problem).moduli[0]);
  const AxisRoots roots = axis_roots(problem, 0, 0);
  Texts values;
  for (int64_t k = 0; k < transform_length(problem, 0); ++k) {
    const Natural point = field.multiply(roots.twist, field.power(roots.root, k));
    Natural sum;
    for (int64_t j = problem.axes[0].length; j-- > 0;) sum = field.add(field.multiply(sum, point), j);
    values.push_back(to_text(sum));
  }
  return values;
}

}  // namespace

TEST_SUITE_BEGIN("problem");

TEST_CASE("root rules hold at large orders and wide primes") {
  CHECK(root_text("ntt 2^16 u64 modulus=1152921504606584833 negacyclic root=smallest") == "18043022392882");
  CHECK(root_text("ntt 2^27 u32 field=babybear root=smallest") == "137");
  CHECK(root_text("ntt 1024 u256 field=bn254 root=smallest") ==
        "12627880666803271924920806213484337941439503233113215427115920331806487416");
  // The least non-square, 11, is a cube, so the base is 22.
  CHECK(root_text("ntt 3 u32 field=babybear") == "1314723123");
}

TEST_CASE("presets give their ecosystems' roots") {
  const std::vector<Texts> rows{
      {"2^30 u64 field=goldilocks negacyclic", "1753635133440165772", "2"},
      {"2^30 u64 field=goldilocks-plonky2", "7277203076849721926", "4"},
      {"2^27 u32 field=babybear", "440564289", "1"},
      {"2^26 u32 field=babybear-sppark extend=2", "137", "1"},
      {"2^20 u64 field=koalabear", "1791270792", "16"},
      {"2^28 u256 field=bn254", "19103219067921713944291392827692070036145651957329286315305642004821462161904", "1"},
      {"2^28 u256 field=bn254-halo2", "0x03ddb9f5166d18b798865ea93dd31f743215cf6dd39329c8d34f1ed960c37c9c", "1"},
      {"2^30 u256 field=bls12-381", "10238227357739495823651030575849232062558860180284477541189508159991286009131",
       "4"}};
  for (const Texts& row : rows) {
    const Problem problem = parse_problem("ntt " + row[0]);
    const PrimeField field(ntt_of(problem).moduli[0]);
    CHECK(is_odd_prime(field.modulus()));
    CHECK(root_text("ntt " + row[0]) == to_text(field.power(number(row[1]), number(row[2]))));
  }
  CHECK(transform_of_ramp("ntt 8 u64 field=goldilocks")[1] == "18445622567621360637");
  CHECK(transform_of_ramp("ntt 8 u64 field=goldilocks-plonky2")[1] == "18445613771394122749");
  CHECK(transform_of_ramp("ntt 4 u32 field=babybear") == Texts{"6", "569722814", "2013265919", "1443543103"});
  CHECK(transform_of_ramp("ntt 4 u64 modulus=1152921504606584833 negacyclic root=smallest") ==
        Texts{"694681869974321761", "707202507392953129", "460498044434236447", "443460587411658329"});
}

TEST_CASE("axes take powers of one given root, and the twist is the coset times psi") {
  CHECK(root_text("ntt 4x6 u32 modulus=13 root=2", 0) == "8");
  CHECK(root_text("ntt 4x6 u32 modulus=13 root=2", 1) == "4");
  const Problem problem = parse_problem("ntt 2 u32 batch=2 modulus=97,17 root=33,2 negacyclic extend=2 coset=20");
  CHECK(axis_roots(problem, 1, 0).root == 4);
  CHECK(axis_roots(problem, 1, 0).twist == 6);
  CHECK(is_twisted(parse_problem("ntt 8 u32 modulus=17 coset=3")));
  CHECK(!is_twisted(parse_problem("ntt 8 u32 modulus=17 extend=2")));
}

TEST_CASE("an ntt's scale is a residue") {
  const auto scale = [](const std::string& text) { return to_text(ntt_scale(parse_problem("ntt " + text), 0)); };
  CHECK(scale("8 u32 modulus=17") == "1");
  CHECK(scale("5 u32 field=babybear pad inverse scale=-3") == "754974720");
  CHECK(scale("16x16 u32 modulus=17 inverse scale=5") == "5");
  CHECK(scale("8 u32 modulus=17 inverse norm=none scale=-17") == "0");
  CHECK(scale("2 u64 modulus=18446744073709551557 scale=3^161") == "7286343697856223909");
  CHECK(scale("256 u32 field=ml-kem inverse") == "3303");     // FIPS 203, algorithm 10.
  CHECK(scale("256 u32 field=ml-dsa inverse") == "8347681");  // FIPS 204, algorithm 42.
}

TEST_CASE("Bluestein's length is the least smooth order that every modulus has") {
  const auto length = [](const std::string& moduli) {
    return bluestein_length(parse_problem("ntt 1 u32 batch=0 modulus=" + moduli), 67);
  };
  CHECK(length("9649") == 144);           // 67 * 144 + 1
  CHECK(length("154369") == 144);         // 67 * 2304 + 1
  CHECK(length("102913") == 192);         // 67 * 1536 + 1
  CHECK(length("154369,222977") == 256);  // 67 * 13 * 256 + 1
  CHECK(length("9649,102913") == 0);
  CHECK(refusal_of("ntt 134 u32 modulus=9649").empty());
}

TEST_CASE("the standards normalise to negacyclic transforms") {
  CHECK(to_text(normalised(parse_problem("ntt 256 u32 field=ml-dsa inverse batch=3"))) ==
        "ntt 256 u32 batch=3 inverse modulus=8380417 root=1753 negacyclic iorder=reversed");
  CHECK(to_text(normalised(parse_problem("ntt 256 u32 field=ml-kem batch=3"))) ==
        "ntt 128 u32 batch=3x2 istride=2 idist=256,1 ostride=2 odist=256,1 modulus=3329 root=17 negacyclic "
        "oorder=reversed");
}

TEST_CASE("normalising an ntt keeps its scale, its roots and each row's modulus") {
  ProblemDraws draws(3);
  for (int trial = 0; trial < 1000; ++trial) {
    const Problem problem = draws.legal_problem(&ProblemDraws::ntt_text);
    const Problem normal = normalised(problem);
    CAPTURE(to_text(problem));
    CHECK(ntt_scale(normal, 0) == ntt_scale(problem, 0));
    size_t kept = 0;
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
      if (transform_length(problem, axis) == 1) continue;
      CHECK(axis_roots(normal, 0, kept).root == axis_roots(problem, 0, axis).root);
      CHECK(axis_roots(normal, 0, kept++).twist == axis_roots(problem, 0, axis).twist);
    }
    if (ntt_of(problem).moduli.size() == 1) continue;
    for (const Side side : kSides) {
      CHECK(offsets_of(lengths_of(normal.batch), strides_of(normal.batch, side)) ==
            offsets_of(lengths_of(problem.batch), strides_of(problem.batch, side)));
    }
  }
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
