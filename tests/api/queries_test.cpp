#include <doctest/doctest.h>

#include <algorithm>
#include <locale>
#include <thread>

#include "tests/api/refusal.hpp"
#include "tests/support/devices.hpp"

namespace wingbeat::testing {
namespace {

using List = std::vector<int64_t>;

void expect_refused(wingbeat_status status, const std::string& cause) {
  CHECK(status == WINGBEAT_BAD_REQUEST);
  expect_mention(wingbeat_last_error(), cause);
}

struct CommaDecimals : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
};

}  // namespace

TEST_SUITE_BEGIN("api");

TEST_CASE("a problem tells the layout of both sides") {
  const Problem problem("RFFT 3x10 f16 batch=2x4 istride=-20,2 idist=400,100 pad");
  CHECK(problem.text() == "rfft 3x10 f16 batch=2x4 istride=-20,2 idist=400,100 pad");
  CHECK(problem.operator_name() == "rfft");
  CHECK(problem.type_name() == "f16");
  CHECK(problem.compute_type_name() == "f32");
  CHECK(problem.shape() == List{3, 10});
  CHECK(problem.batch() == List{2, 4});
  CHECK(problem.transform_count() == 8);
  CHECK(!problem.is_inverse());
  CHECK(!problem.is_in_place());

  const auto input = problem.input();
  CHECK(input.strides == List{-20, 2});
  CHECK(!input.is_complex);
  CHECK(input.first_byte == -80);
  CHECK(input.bytes == (40 + 18 + 400 + 300 + 1) * 2);

  const auto output = problem.output();
  CHECK(output.shape == List{4, 9});
  CHECK(output.distances == List{144, 36});
  CHECK(output.is_complex);
  CHECK(output.element_bytes == 4);
  CHECK(output.bytes == 8 * 36 * 4);
}

TEST_CASE("a derived problem works out its defaults afresh") {
  const Problem base("rfft 8 f32 batch=1");
  CHECK(base.has_option("batch"));
  CHECK(!base.has_option("inverse"));
  CHECK(base.with("batch=3 inverse").input().distances == List{5});
  expect_bad_request([&] { base.with("centered"); }, "does not apply to rfft");
}

TEST_CASE("the builder spells every value as the parser reads it, in any locale") {
  const std::locale previous = std::locale::global(std::locale(std::locale::classic(), new CommaDecimals));
  ProblemBuilder builder(Operator::fft, {4, 8}, Type::bf16);
  builder.batch({2, 3}).inverse().in_place().in_place(false).norm(Norm::ortho).scale(0.1).pad().centered();
  builder.compute(Type::f64).input_strides({1, 4}).input_distances({0, 32});
  builder.output_strides({-8, 1}).output_distances({32, 64});
  std::locale::global(previous);
  CHECK(Problem(builder).text() ==
        "fft 4x8 bf16 batch=2x3 inverse norm=ortho scale=0.1 istride=1,4 idist=0,32 ostride=-8,1 odist=32,64 pad "
        "centered compute=f64");
}

TEST_CASE("the builder spells the butterfly operators and their options") {
  CHECK(Problem(ProblemBuilder(Operator::hadamard, {96}, Type::u64).base(24).transposed().block(48)).text() ==
        "hadamard 96 u64 base=24 transposed block=48");
  CHECK(Problem(ProblemBuilder(Operator::structured, {4}, Type::f16)
                    .matrices({{1, 2, 3, 4}, {0.1, 0, 0, -1}})
                    .round_each_stage())
            .text() == "structured 4 f16 matrices=1,2,3,4;0.1,0,0,-1 round=stage");
  CHECK(Problem(ProblemBuilder(Operator::superset_zeta, {4}, Type::u32)).text() == "superset-zeta 4 u32");
  expect_bad_request(
      [] { Problem(ProblemBuilder(Operator::hadamard, {4}, Type::f32).base_file("A \"b\".npy")).text(); },
      "cannot read 'A \"b\".npy'");
}

TEST_CASE("the builder says which words are signed") {
  ProblemBuilder product(Operator::convolve, {4}, Type::u32);
  product.via(Operator::ntt).modulus(17).signed_input().signed_filter();
  CHECK(Problem(product).text() == Problem("convolve 4 u32 via=ntt modulus=17 isigned fsigned").text());
}

TEST_CASE("the builder spells an ntt, and the problem tells its moduli and roots") {
  ProblemBuilder seal(Operator::ntt, {4}, Type::u64);
  seal.batch(2).moduli({17, "0x61"}).smallest_root().negacyclic().output_order(Order::reversed).scale(UINT64_MAX);
  CHECK(Problem(seal).text() ==
        "ntt 4 u64 batch=2 modulus=17,97 root=smallest negacyclic oorder=reversed scale=18446744073709551615");
  CHECK(Problem(seal).moduli() == std::vector<Limbs>{{17}, {97}});
  CHECK(Problem(seal).roots() == std::vector<Limbs>{{2}, {33}});
  CHECK(Problem(seal.moduli(std::vector<uint32_t>{97, 17}).roots({47, 8})).roots() == std::vector<Limbs>{{47}, {8}});

  const Problem curve("ntt 8 u256 field=bls12-381");
  ProblemBuilder wide(Operator::ntt, {4}, Type::u256);
  wide.modulus(curve.moduli()[0]).root(curve.roots()[0]).extend(2).coset(7).input_order(Order::reversed).scale(-1);
  expect_mention(Problem(wide).text(), " coset=7 extend=2 iorder=reversed scale=-1");
  CHECK(Problem(wide).roots() == curve.roots());
  CHECK(Problem(wide).output().bytes == 8 * 32);
  CHECK(Problem("fft 8 f32").moduli().empty());
}

TEST_CASE("a preview answers for a GPU that is not there") {
  const Problem problem("fft 2^16 f32 batch=64");
  const Plan preview = Plan::preview(problem, Options().architecture("sm_80"));
  CHECK(preview.architecture() == "sm_80");
  CHECK(preview.device().empty());
  CHECK(preview.input_bytes() == size_t{64} * 65536 * 8);
  CHECK(preview.origin() == "model");
  CHECK(preview.predicted_seconds() > 0);
  CHECK(!preview.reason().empty());
  CHECK(!preview.description().empty());
  expect_mention(preview.source(), "codelets/");
  expect_bad_request([&] { preview.execute(nullptr, nullptr, nullptr, 0); }, "preview");

  const std::vector<std::string> candidates = preview.candidates();
  REQUIRE(candidates.size() > 1);
  CHECK(candidates.front() == preview.mapping());
  const Plan chosen = Plan::preview(problem, Options().architecture("sm_80").mapping(candidates.back()));
  CHECK(chosen.mapping() == candidates.back());
  CHECK(chosen.origin() == "explicit");
}

TEST_CASE("bad options are refused when the plan is made") {
  const Problem problem("fft 8 f32");
  expect_bad_request([&] { Plan(problem, Options().device("abacus")); }, "abacus");
  expect_bad_request([&] { Plan(problem, Options().architecture("sm_90")); }, "preview");
  expect_bad_request([&] { Plan::preview(problem, Options().architecture("hopper")); }, "hopper");
  expect_bad_request([&] { Plan::preview(problem, Options().architecture("90").device("cuda")); }, "choose one");
  expect_bad_request([&] { Plan::preview(problem, Options().architecture("90").mapping("fastest")); }, "fastest");
  const auto expect_policy_refused = [&](Options& options, const char* cause) {
    expect_bad_request([&] { Plan(problem, options.device("emulator")); }, cause);
  };
  expect_policy_refused(Options().policy("patient"), "'patient' is not a policy");
  expect_policy_refused(Options().policy("explicit"), "needs a mapping");
  expect_policy_refused(Options().policy("measure").mapping("[8]"), "choose one");
  expect_policy_refused(Options().policy("measure").time_budget(-1), "more than 0");
  expect_bad_request([&] { Problem(std::string("fft 8 f32\0 inverse", 18)); }, "null character");
}

TEST_CASE("without a GPU the default device is unavailable, never the emulator" * doctest::skip(on_gpu())) {
  const std::vector<wingbeat::Finding> findings = wingbeat::diagnose();
  const bool gpu = std::any_of(findings.begin(), findings.end(), [](auto& f) { return f.topic == "GPU" && f.ok; });
  wingbeat_plan* plan = nullptr;
  CHECK(wingbeat_plan_preview(Problem("fft 8 f32").handle(), nullptr, &plan) ==
        (gpu ? WINGBEAT_SUCCESS : WINGBEAT_UNAVAILABLE));
  wingbeat_plan_destroy(plan);
}

TEST_CASE("the C functions refuse null pointers and unknown constants") {
  const Problem problem("fft 8 f32");
  int64_t value = 0;
  auto* made = reinterpret_cast<wingbeat_problem*>(&value);
  expect_refused(wingbeat_problem_create(nullptr, &made), "'text' is NULL");
  CHECK(made == nullptr);
  expect_refused(wingbeat_problem_create("fft 8 f32", nullptr), "'problem' is NULL");
  expect_refused(wingbeat_problem_get_integer(problem.handle(), 9999, &value), "9999");
  expect_refused(wingbeat_problem_get_integer(problem.handle(), WINGBEAT_PROBLEM_SHAPE, &value), "_get_list");
  expect_refused(wingbeat_problem_get_text(problem.handle(), WINGBEAT_PROBLEM_TEXT, nullptr), "'text' is NULL");
  expect_refused(wingbeat_operand_get_integer(problem.handle(), 77, WINGBEAT_OPERAND_BYTES, &value), "operand 77");
  expect_refused(wingbeat_options_set_device(nullptr, "cuda"), "'options' is NULL");
  expect_refused(wingbeat_execute(nullptr, &value, &value, nullptr, 0, nullptr), "'plan' is NULL");
  expect_refused(wingbeat_diagnose(nullptr), "'report' is NULL");
  CHECK(std::string(wingbeat_status_name(WINGBEAT_OUT_OF_MEMORY)) == "out of memory");
  CHECK(std::string(wingbeat_status_name(-1)) == "unknown status");
}

TEST_CASE("each thread has its own last error") {
  wingbeat_problem* problem = nullptr;
  expect_refused(wingbeat_problem_create("here 8 f32", &problem), "here");
  std::string before;
  std::thread([&] {
    before = wingbeat_last_error();
    wingbeat_problem_create("there 8 f32", &problem);
  }).join();
  CHECK(before.empty());
  expect_mention(wingbeat_last_error(), "'here'");
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
