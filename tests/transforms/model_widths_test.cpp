// Hadamard transforms as language models use them: large bases in f32, and the same bits in any batch.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <mutex>

#include "engine/runtime/starter/fit.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/parallel.hpp"

namespace wingbeat::testing {
namespace {

// The base's method and then the index's bits, in the order that the default plan takes them.
std::string order_of_sums(const std::string& problem) {
  const engine::Formula formula = engine::parse_mapping(design(problem).mapping).formula;
  const engine::Formula& stages = std::ranges::find(formula, engine::Node::Kind::axis, &engine::Node::kind)->inner;
  std::string order;
  int64_t top = length_of(stages);
  for (const engine::Formula& run : runs_of(stages)) {
    const int64_t below = top / length_of(run);
    int64_t bottom = below;
    for (const engine::Node& stage : run) {
      const bool is_low = stage.kind == engine::Node::Kind::low_radix;
      const int64_t first = is_low ? std::exchange(bottom, bottom * stage.size) : top /= stage.size;
      for (int64_t bit = 1; bit < stage.size && !stage.is_base(); bit *= 2) order += fmt::format(" {}", first * bit);
      if (stage.is_base()) order += to_text(engine::Formula{stage});
    }
    top = below;
  }
  return order;
}

using Bytes = std::vector<std::byte>;

// The result for `row` as the first of the batch and as its last. The host never holds the rows between them.
std::array<Bytes, 2> results_at_ends(const engine::Plan& plan, const Bytes& row, int batch) {
  static std::mutex turn;  // The widest batch takes gigabytes of the device's memory.
  const std::lock_guard lock(turn);
  engine::Device& device = plan.device();
  const auto output_bytes = static_cast<size_t>(plan.spans().output.size);
  const auto workspace_bytes = static_cast<size_t>(plan.blueprint().workspace_bytes);
  const engine::DeviceMemory input = device.allocate(row.size() * batch);
  const engine::DeviceMemory output = device.allocate(output_bytes);
  const engine::DeviceMemory workspace = device.allocate(workspace_bytes + 1);
  const Bytes zeros(output_bytes / batch);
  const std::array places{0, batch - 1};
  for (const int place : places) {
    device.upload(input.get() + row.size() * place, row);
    device.upload(output.get() + zeros.size() * place, zeros);
  }
  plan.execute(input.get(), output.get(), workspace.get(), workspace_bytes, nullptr);
  device.synchronise(nullptr);
  std::array results{zeros, zeros};
  for (size_t i = 0; i < places.size(); ++i) device.download(results.at(i), output.get() + zeros.size() * places.at(i));
  return results;
}

void expect_row_alike(const std::string& problem, std::initializer_list<int> batches) {
  const engine::Plan alone = make_plan(test_device(), problem);
  const Bytes row = stored_bytes(alone.blueprint().problem.type, seeded_input(alone.blueprint().problem, 1));
  const std::array<Bytes, 2> expected = results_at_ends(alone, row, 1);
  CHECK_MESSAGE((expected[0] != Bytes(expected[0].size())), problem);
  for (const int batch : batches) {
    const engine::Plan plan = make_plan(test_device(), fmt::format("{} batch={}", problem, batch));
    CHECK_MESSAGE((results_at_ends(plan, row, batch) == expected), problem, " batch=", batch);
  }
}

TEST_SUITE_BEGIN("transforms");

TEST_CASE("a large base in f32 goes to the tensor cores, and still starts at once") {
  for (const char* problem : {"hadamard 11008 f32 batch=4096", "hadamard 13824 f32"}) {
    const engine::Blueprint blueprint = design(problem);
    CHECK_MESSAGE(blueprint.mapping.find("tensor") != std::string::npos, problem);
    CHECK_MESSAGE(engine::fit_starter(blueprint.schedule), problem);
  }
  std::vector<Case> cases{{"hadamard 832 f32 batch=3 inverse inplace", "[tensor52*16] columns=2 threads=32"}};
  if (on_gpu()) {
    for (const char* width : {"11008", "13824", "29568"})
      cases.push_back({fmt::format("hadamard {} f32 batch=9", width)});
  }
  for (Case& each : cases) each.with_starter = true;
  expect_correct(cases);
}

TEST_CASE("the tensor cores take every bit of a float") {
  const engine::Plan plan = make_plan(test_device(), "hadamard 320 f32 batch=4", "[tensor20*16] threads=32");
  const std::vector<double> impulses{1 + 0x1p-23, -0x1.fffffep127, 0x1.55aa56p-100, 0x1.00ff02p0};
  Values input(320 * impulses.size());
  for (size_t row = 0; row < impulses.size(); ++row) input[row * 320 + 77 * row] = impulses[row];
  const Values output = run(plan, input);
  size_t place = 0;
  CHECK(
      std::ranges::all_of(output, [&](double value) { return std::abs(value) == std::abs(impulses[place++ / 320]); }));
}

TEST_CASE("columns in a cluster ask L2 for whole lines where they take only a part of each") {
  const Case columns{"hadamard 64 bf16 batch=64 istride=64 idist=1 ostride=64 odist=1",
                     "[4^4*4] columns=32 vector=4 threads=32 cluster=4 resident=1"};
  const auto caching = [&](const std::string& mapping) {
    return design(columns.problem, mapping).schedule.launches[0].passes[0].stages[0].load.caching;
  };
  CHECK((caching(columns.mapping) == engine::Caching::whole_lines));
  CHECK((caching("[4^4*4] columns=64 threads=32 cluster=4") == engine::Caching::normal));
  expect_correct({columns});
}

TEST_CASE("a row's sums have one order in any batch") {
  const std::vector<const char*> problems{"4096 bf16",
                                          "14336 bf16",
                                          "11008 f32",
                                          "53248 f16",
                                          "2^15 f32",
                                          "3072 f64 inplace",
                                          "2^20 f32",
                                          "13696 bf16 block=128",
                                          "14336 bf16 quantize=i8 group=32"};
  parallel_for(problems.size(), [&](size_t i) {
    const std::string full = order_of_sums(fmt::format("hadamard {} batch=2^20", problems[i]));
    for (const char* batch : {"1", "14", "8192"})
      CHECK_MESSAGE(order_of_sums(fmt::format("hadamard {} batch={}", problems[i], batch)) == full, problems[i]);
  });
}

TEST_CASE("a few rows that each fit a block take no cluster") {
  for (const char* problem : {"hadamard 8192 f16 batch=3", "hadamard 14336 bf16 batch=24"})
    CHECK_MESSAGE(design(problem).mapping.find('^') == std::string::npos, problem);
}

TEST_CASE("a row has the same bits alone and in a batch") { expect_row_alike("hadamard 896 f32", {600}); }

TEST_CASE("every model's width has the same bits in any batch" * doctest::skip(!on_gpu())) {
  const std::vector widths{128,   4096,  8192,  3072,  5120,  3584,  14336, 28672, 6656,
                           53248, 13824, 17920, 18944, 11008, 22016, 29568, 13696};
  // Rounding the results to bf16 would hide their last bits.
  parallel_for(widths.size(), [&](size_t i) {
    const char* const block = widths[i] == 13696 ? " block=128" : "";
    expect_row_alike(fmt::format("hadamard {} bf16 norm=ortho otype=f32{}", widths[i], block), {14, 64, 8192});
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
