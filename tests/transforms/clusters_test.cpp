// The hand-over through clusters, and resident blocks. `wingbeat-sweep clusters` checks many more mappings.
#include <algorithm>

#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/mention.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

bool has_clusters() { return test_device()->spec().largest_cluster == 16; }

bool is_clustered(const engine::Blueprint& blueprint) {
  return std::ranges::any_of(blueprint.schedule.launches, &engine::LaunchPlan::is_clustered);
}

}  // namespace

TEST_SUITE("transforms") {
  TEST_CASE("seeded mappings with clusters are right, and their starters give the same bits") {
    if (!has_clusters()) return;
    std::vector<Case> cases;
    for (uint64_t seed = 1000; seed < (on_gpu() ? 1040 : 1003); ++seed)
      cases.emplace_back(random_cluster_case(seed, on_gpu() ? 1 << 16 : 1 << 11)).with_starter = true;
    expect_correct(cases);
  }

  // Freeing the inbox any sooner lost a few values in one of fifteen runs of this size.
  TEST_CASE("no value is overwritten in a busy inbox" * doctest::skip(!on_gpu())) {
    if (!has_clusters()) return;
    const engine::Plan plan = make_plan(test_device(), "fft 2^16 f32 batch=1024 inplace scale=0.00390625",
                                        "[16*16^16*16] threads=256 blocks=2 cluster=16 resident=1");
    const std::vector<std::byte> given = stored_bytes(engine::Scalar::f32, seeded_input(plan.blueprint().problem, 1));
    const engine::DeviceMemory data = test_device()->allocate(given.size());
    const auto after_many_runs = [&] {
      test_device()->upload(data.get(), given);
      for (int run = 0; run < 200; ++run) plan.execute({data.get(), data.get()}, nullptr);
      std::vector<std::byte> result(given.size());
      test_device()->download(result, data.get());
      return result;
    };
    CHECK((after_many_runs() == after_many_runs()));
  }

  TEST_CASE("clusters are chosen where they pay and exist, and need no workspace") {
    for (const char* problem : {"fft 2^16 f32 batch=1024 inplace", "fft 256x256 f32 batch=1024",
                                "hadamard 2^16 bf16 batch=4096", "rfft 256x256 f32 batch=2048"}) {
      INFO(problem);
      CHECK(is_clustered(design(problem)));
      CHECK(design(problem).workspace_bytes == 0);
      CHECK(!is_clustered(design(problem, "", 80)));
    }
    CHECK(!is_clustered(design("fft 4096 f32 batch=16384")));
  }

  TEST_CASE("ragged rows run on into one another, so only the last tile overhangs") {
    const engine::Blueprint blueprint = design("rfft 16x30x16 f32", "[real(8)]*[30]|[16] columns=1,32 threads=32");
    CHECK(blueprint.grids.launches.at(1).blocks == (30 * 9 + 31) / 32);
    CHECK(refusal("fft 2048x4x5 f64", "[5]*[4]|[16*16*8] columns=1,8 threads=32,512").empty());
  }

  TEST_CASE("a mapping with clusters is refused with its cause") {
    const std::vector<std::array<const char*, 3>> cases{
        {"fft 256 f32", "[16^16] threads=32", "cluster= from 2 to 16"},
        {"fft 256 f32", "[16^16] threads=32 cluster=17", "cluster= from 2 to 16"},
        {"fft 256 f32", "[16*16] threads=32 cluster=2", "needs passes that ^ joins"},
        {"fft 256 f32", "[4^4*4+4] threads=32 cluster=2", "both + and ^"},
        {"fft 256 f32", "[16^16] columns=1,2 threads=32 cluster=2", "the same columns="},
        {"fft 256 f32", "[4^16^4] threads=32 cluster=2", "a * of its own"},
        {"fft 256 f32", "[16^16]*copy threads=32 cluster=2", "no lines to share out"},
        {"fft 256 f32", "[16+16] threads=32 resident=1", "resident= rules out"},
        {"hadamard 256 f16 compute=f16", "[16^16] threads=32 cluster=2", "16-bit reals"}};
    for (const auto& [problem, mapping, cause] : cases) expect_mention(refusal(problem, mapping), cause);
  }

  TEST_CASE("a GPU without clusters hands over through L2 instead") {
    CHECK(design("fft 256 f32", "[16^16] threads=32 cluster=2", 89).mapping == "[16+16] columns=8 threads=32");
    CHECK(refusal("hadamard 44032 bf16 batch=64", "[tensor172^low64*4] columns=3 threads=256 cluster=16", 80).empty());
  }

  TEST_CASE("in place, a later launch that shares a pass between axes needs no scratch") {
    CHECK(design("fft 64x64x16 f32 batch=100 inplace", "[16]|[8*8]*[8+8] threads=256").workspace_bytes < 100000);
  }
}

}  // namespace wingbeat::testing
