#include <doctest/doctest.h>

#include <span>

#include "engine/operators/convolve/definition.hpp"
#include "engine/runtime/tuning/notes.hpp"
#include "engine/runtime/tuning/tuner.hpp"
#include "engine/schedule/schedule.hpp"
#include "tests/api/plans.hpp"
#include "tests/api/refusal.hpp"
#include "tests/support/devices.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

using Residues = std::vector<uint32_t>;

// Rows 0 and 2 are multiplied by X, and row 1 by 2.
const std::string kProduct = "convolve 4 u32 via=ntt modulus=97 negacyclic filter=2 filters=2 batch=3";
const Residues kRows{1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 1};
const Residues kFilters{0, 1, 2, 0};
const Residues kProducts{93, 1, 2, 3, 10, 12, 14, 16, 96, 0, 0, 0};

}  // namespace

TEST_SUITE_BEGIN("convolution");

TEST_CASE("a built convolution tells its options and its operands") {
  const Problem problem(ProblemBuilder(Operator::convolve, {9, 10}, Type::f16)
                            .via(Operator::fft)
                            .filter({2, 3})
                            .filters(5)
                            .mode(ConvolutionMode::full)
                            .segment({4, 8})
                            .correlate());
  CHECK(problem.text() == "convolve 9x10 f16 via=fft filter=2x3 filters=5 mode=full segment=4x8 correlate");
  CHECK(problem.operator_name() + problem.via_name() + problem.mode_name() == "convolvefftfull");
  CHECK(problem.is_correlation());
  CHECK(problem.filter_count() == 5);
  CHECK(problem.output().shape == std::vector<int64_t>{10, 12});
  CHECK(problem.filter().shape == std::vector<int64_t>{2, 3});
  CHECK(problem.filter().bytes == 5 * 6 * 4);
  CHECK(Plan::preview(problem, Options().architecture("sm_90")).prepared_filter_bytes() == 5 * 32 * 8);

  // Each filter is prepared for both moduli, but given once.
  const Layout shared = Problem("convolve 4 u32 via=ntt modulus=97,193 batch=2 filters=3").filter();
  CHECK(shared.distances == std::vector<int64_t>{4});
  CHECK(shared.bytes == 3 * 4 * 4);
  CHECK(Problem("fft 4 f32").filter_count() == 0);
  expect_bad_request([] { Problem("fft 4 f32").filter(); }, "no layout");
}

TEST_CASE("a filter is prepared once, and then serves plans of other batches, on the device or from the host") {
  const Plan plan = plan_of(kProduct);
  engine::Device& device = *test_device();
  const size_t bytes = plan.input_bytes();
  const size_t room = std::max(plan.workspace_bytes(), plan.filter_workspace_bytes());
  const engine::DeviceMemory prepared = device.allocate(plan.prepared_filter_bytes());
  const engine::DeviceMemory memory = device.allocate(2 * bytes + room);
  std::byte* const input = memory.get();
  std::byte* const output = input + bytes;
  device.upload(input, std::as_bytes(std::span(kFilters)));
  plan.prepare_filter(input, prepared.get(), output + bytes, room);
  device.synchronise(nullptr);

  device.upload(input, std::as_bytes(std::span(kRows)));
  plan.execute({{WINGBEAT_INPUT, input, bytes},
                {WINGBEAT_PREPARED_FILTER, prepared.get(), plan.prepared_filter_bytes()},
                {WINGBEAT_OUTPUT, output, bytes},
                {WINGBEAT_WORKSPACE, output + bytes, room}});
  device.synchronise(nullptr);
  Residues result(kRows.size());
  device.download(std::as_writable_bytes(std::span(result)), output);
  CHECK(result == kProducts);

  std::vector<std::byte> copy(plan.prepared_filter_bytes());
  device.download(copy, prepared.get());
  Residues first(4);
  plan_of(plan.problem().with("batch=1 scale=2").text())
      .execute_host({bound_to(WINGBEAT_INPUT, kRows), bound_to(WINGBEAT_PREPARED_FILTER, copy),
                     bound_to(WINGBEAT_OUTPUT, first)});
  CHECK(first == Residues{89, 2, 4, 6});
}

TEST_CASE("a missing, short or misplaced filter is refused before anything is written") {
  const Plan plan = plan_of(kProduct);
  Residues result(kRows.size());
  Residues spare(plan.prepared_filter_bytes() / 4);
  const Binding input = bound_to(WINGBEAT_INPUT, kRows);
  const Binding output = bound_to(WINGBEAT_OUTPUT, result);
  const Binding filter = bound_to(WINGBEAT_FILTER, kFilters);
  const Binding prepared = bound_to(WINGBEAT_PREPARED_FILTER, spare);
  expect_bad_request([&] { plan.execute(kRows.data(), result.data(), nullptr, 0); }, "wingbeat_execute_bound");
  expect_bad_request([&] { plan.execute({input, output}); }, "prepared filter is NULL or not bound");
  expect_bad_request([&] { plan.execute({input, output, filter}); }, "wingbeat_prepare_filter");
  expect_bad_request([&] { plan.execute({input, output, {WINGBEAT_PREPARED_FILTER, spare.data(), 4}}); }, "4 bytes");
  expect_bad_request([&] { plan.execute({input, output, bound_to(WINGBEAT_PREPARED_FILTER, result)}); }, "overlap");
  expect_bad_request([&] { plan.execute_host(kRows, result); }, "filter is NULL or not bound");
  expect_bad_request([&] { plan.execute_host(kRows, Residues(3), result); }, "filter has 12 bytes");
  expect_bad_request([&] { plan.execute_host({input, output, filter, prepared}); }, "bind one");
  expect_bad_request([&] { plan.prepare_filter(nullptr, spare.data(), nullptr, 0); }, "'filter' is NULL");
  expect_bad_request([&] { plan.prepare_filter(spare.data(), spare.data(), nullptr, 0); }, "in place");
  const Plan plain = plan_of("fft 4 f32");
  expect_bad_request([&] { plain.prepare_filter(kFilters.data(), spare.data(), nullptr, 0); }, "takes no filter");
  expect_bad_request([&] { plain.execute_host(kRows, kFilters, result); }, "no operand");
  CHECK(result == Residues(kRows.size()));

  plan.execute_host(kRows, kFilters, result);
  CHECK(result == kProducts);
  CHECK(wingbeat_execute_host(plan_of(plan.problem().with("batch=0").text()).handle(), nullptr, 0) == 0);
}

TEST_CASE("what is not a convolution is refused by name") {
  for (const std::string option : {"inverse", "norm=ortho", "pad", "centered", "round=stage", "base=12", "transposed",
                                   "block=4", "extend=2", "iorder=reversed", "oorder=reversed"}) {
    for (const char* head : {"f32 via=fft", "f32 via=hadamard", "u32 via=ntt field=babybear"}) {
      expect_bad_request([&] { Problem(std::string("convolve 16 ") + head + " " + option); },
                         option.substr(0, option.find('=')));
    }
  }
  const std::pair<const char*, const char*> kRefused[]{
      {"16 f32", "via="},
      {"16 f32 via=dct2", "via="},
      {"16 f32 via=fft filter=17", "longer than its input"},
      {"16 f32 via=fft filter=4x4", "one for each axis"},
      {"16 f32 via=fft filter=0", "filter="},
      {"16 f32 via=fft filters=0", "filters"},
      {"16 f32 via=fft mode=wrap", "mode"},
      {"16 f32 via=fft mode=same inplace", "inplace"},
      {"16 f32 via=fft negacyclic", "negacyclic"},
      {"16 f32 via=fft filter=9 segment=8", "shorter than the filter"},
      {"4x8 f32 via=rfft filter=8x4 mode=valid", "every axis"},
      {"16 f32 via=hadamard mode=full", "mode=full"},
      {"12 f32 via=hadamard", "power-of-two"},
      {"12 u32 via=subset-zeta", "with zeros"},
      {"16 f32 via=hadamard block=4", "count the blocks"},
      {"2^30 f32 via=rfft mode=full", "split the filter"},
      {"2^30 u64 via=ntt field=goldilocks mode=full", "split the filter"},
      {"1073741823 f32 via=fft filter=5 inplace", "drop inplace"},
      {"100 u32 via=ntt modulus=97 filter=5 inplace", "from 104 to"},
      {"7 u32 via=ntt modulus=97 negacyclic", "Use another length"},
      {"128 u32 via=ntt field=ml-kem", "needs the shape 256"},
      {"257 u64 via=ntt field=goldilocks negacyclic", "fold the result"},
      {"100 f32 via=fft filter=5 segment=34", "leave segment= out"},
      {"16 u64 via=hadamard", "u64"},
      {"16 u32 via=rfft", "u32"},
      {"16 u32 via=ntt", "modulus="},
      {"16 u32 via=ntt modulus=97 negacyclic mode=full", "wraps"},
      {"64 u32 via=ntt modulus=97 negacyclic", "order"},
      {"200 u32 via=ntt modulus=97 mode=full", "order"}};
  for (const auto& refused : kRefused) {
    expect_bad_request([&] { Problem(std::string("convolve ") + refused.first); }, refused.second);
  }
  expect_bad_request([] { Problem("fft 16 f32 correlate"); }, "correlate");
}

TEST_CASE("a convolution and its preparation print as text that parses back to them") {
  std::vector<std::string> texts{"convolve 9001 f32 via=rfft filter=5 inplace",
                                 "convolve 2^30 f32 via=fft filter=600000000 mode=same"};
  for (uint64_t seed = 1; seed <= 200; ++seed) texts.push_back(random_convolution_case(seed, 1 << 16).problem);
  for (const std::string& text : texts) {
    CAPTURE(text);
    const engine::Problem problem = engine::parse_problem(text);
    for (const engine::Problem& one : {problem, engine::filter_problem(problem)}) {
      CHECK(engine::parse_problem(engine::to_text(one)) == one);
    }
  }
}

TEST_CASE("convolutions share their records in the cache only where they share their kernels") {
  const auto key = [](const std::string& text) {
    return engine::key_of(engine::planning_form(engine::parse_problem("convolve " + text))).problem;
  };
  CHECK(key("256 u32 via=ntt field=ml-kem") !=
        key("2x128 u32 via=ntt modulus=3329 negacyclic istride=1,2 ostride=1,2"));
  CHECK(key("23 u32 via=ntt modulus=7681 mode=full segment=64") ==
        key("23 u32 via=ntt modulus=12289 mode=full segment=64"));
}

TEST_CASE("the tuner finds that a convolution's mappings agree") {
  for (const char* text : {"convolve 64 f32 via=rfft filter=5 batch=3 filters=2",
                           "convolve 64 u32 via=ntt modulus=257,769 batch=2 negacyclic"}) {
    const engine::TuneReport report =
        engine::tune(test_device(), engine::parse_problem(text), {.seconds = 1000, .most_candidates = 2});
    CHECK(report.result.has_value());
    CHECK(report.trials.size() == 2);
    for (const engine::Trial& trial : report.trials) {
      CHECK_MESSAGE(trial.status == engine::Trial::Status::right, (trial.mapping + ": " + trial.fault));
    }
  }
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
