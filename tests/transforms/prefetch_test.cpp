// Prefetches and preloads change no result, so what shows here is which kind a plan gets, and that none leaves its
// array.
#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"

namespace wingbeat::testing {
namespace {

bool prefetches_stretch(const engine::Blueprint& blueprint) { return blueprint.schedule.launches[0].stretch_bytes > 0; }

TEST_SUITE_BEGIN("transforms");

TEST_CASE("a stretch is prefetched within its array, and any other tile by its own load") {
  const std::vector<std::pair<Case, bool>> cases{
      {{"fft 100 f32 batch=31", "[10*10] columns=3 threads=32 prefetch=1"}, true},
      {{"rfft 10x250 f32 batch=3 inplace", "[real(25*5)]|[10] columns=3,32 threads=32 prefetch=1"}, true},
      {{"dct2 135 f64 batch=12", "[half(15)*9] threads=32 prefetch=1"}, true},
      {{"fft 16x24 f32 batch=9", "[6*4]^[16] threads=32 cluster=4 prefetch=1"}, true},
      {{"fft 128 f32 batch=9 istride=3 idist=384", "[16*8] threads=32 prefetch=1"}, false},
      {{"fft 128 f32 batch=9 idist=-128", "[16*8] threads=32 prefetch=1"}, false},
      {{"fft 1024 f32 batch=3", "[32|32] columns=8 threads=32 prefetch=1"}, false}};
  std::vector<Case> all;
  for (const auto& [each, is_stretch] : cases) {
    all.push_back(each);
    CHECK_MESSAGE(prefetches_stretch(design(each.problem, each.mapping)) == is_stretch, all.back().problem);
  }
  expect_correct(all);
}

TEST_CASE("a default plan prefetches rows that come from DRAM, and not those that L2 holds") {
  CHECK(prefetches_stretch(design("fft 2048 f32 batch=20000")));
  CHECK(!prefetches_stretch(design("fft 2048 f32 batch=500")));
  CHECK(!prefetches_stretch(design("subset-zeta 2048 u32 batch=40000")));
  CHECK(design("hadamard 28672 f16 batch=5000").schedule.launches[0].options.prefetch == 60);
}

TEST_CASE("a block with one row prefetches its filter, within the prepared ones") {
  const Case one_row{"convolve 256 f32 via=fft filters=19201 batch=2", "convolve([16*16]) threads=32 prefetch=1"};
  const auto prefetch_of = [&](const std::string& mapping) {
    return design(one_row.problem, mapping).schedule.launches[0].passes[0].stages[0].filter_prefetch;
  };
  CHECK(prefetch_of(one_row.mapping).value().most_kept == 19200);
  CHECK(!prefetch_of(one_row.mapping + " columns=2"));
  expect_correct({one_row});
}

TEST_CASE("preloading stays within the tables, and its copies land where nothing else lies") {
  const std::vector<Case> cases{{"rfft 1200 f32 batch=3", "[real(10*10*6)] threads=64 preload=1"},
                                {"fft 1009 f64 batch=2", "[bluestein1009(16*4|8*4)] columns=8 threads=64 preload=1"},
                                {"fft 16x24 f32 batch=9", "[6*4]^[4*4] threads=32 cluster=4 preload=1"},
                                {"ntt 512 u32 field=babybear batch=3", "[8*8*8] threads=64 preload=1"}};
  for (const Case& each : cases)
    CHECK_MESSAGE(!design(each.problem, each.mapping).schedule.launches[0].preloaded.empty(), each.problem);
  expect_correct(cases);
}

TEST_CASE("a default plan preloads its tables for a few waves of blocks, and not for many") {
  CHECK(!design("fft 2048 f32 batch=500").schedule.launches[0].preloaded.empty());
  CHECK(design("fft 2048 f32 batch=50000").schedule.launches[0].preloaded.empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
