// No GPU is needed to see that an index could overflow: its digits say how far it reaches.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/runtime/blueprint.hpp"
#include "engine/schedule/ends.hpp"
#include "tests/support/blueprints.hpp"

namespace wingbeat::engine {
namespace {

using testing::design;

// Walks one launch, and holds each 32-bit index to its range.
class IndexAudit {
 public:
  IndexAudit(const LaunchPlan& launch, const Grid& grid) : grid_(grid) {
    CHECK(grid.blocks * launch.options.tiles <= UINT32_MAX);
    CHECK(grid.blocks <= INT32_MAX);
    for (const PassPlan& pass : launch.passes) {
      tiles_ = pass.tiles;
      for (const StagePlan& stage : pass.stages) audit(stage);
    }
  }

  double furthest_offset() const { return furthest_offset_; }

 private:
  int64_t count_of(Source source) const {
    if (source == Source::item) return layout_.items;
    if (source == Source::reg) return int64_t{layout_.vector} * layout_.radix;
    if (source == Source::tile) return tiles_;
    return source == Source::group ? grid_.groups : std::max<int64_t>(2, grid_.pipeline.slots);
  }

  double reach(const Index& index, bool only_items = false) const {
    double sum = 0;
    for (const IndexDigit& digit : index.digits) {
      CHECK(digit.divisor * std::max<int64_t>(digit.extent, 1) <= UINT32_MAX);
      int64_t values = ceil_div(count_of(digit.source), digit.divisor);
      if (digit.extent != 0) values = std::min(values, digit.extent);
      if (!only_items || digit.source == Source::item) sum += double(values - 1) * std::abs(double(digit.weight));
    }
    return sum;
  }

  void check_sum(const char* what, const Index& index, bool only_items = false) const {
    if (!index.is_wide) CHECK_MESSAGE(reach(index, only_items) <= INT32_MAX, std::string(what));
  }

  void audit(const End& end) const {
    check_sum("a step's address", end.address.digits, true);
    for (const Coordinate* seen : {&end.row, &end.index, &end.offset, &end.scale_entry.ordinal})
      check_sum("a step's number", seen->digits);
    for (const Coordinate& position : end.positions) check_sum("a step's position", position.digits);
    if (end.peaks) check_sum("a scale group's number", end.peaks->number.ordinal.digits);
  }

  // Of an offset in device memory, only the thread's own part has the index's type.
  void audit(const Access& access) {
    check_sum("an offset", access.offset, access.buffer != Buffer::shared);
    double furthest = reach(access.offset);
    for (const ViewLink& link : access.links) furthest += reach(link.position) * std::abs(double(link.stride));
    furthest_offset_ = std::max(furthest_offset_, furthest);
    check_sum("a filter's row", access.row);
    for (const ViewLink& link : access.links) check_sum("a view's position", link.position);
    for (const Bound& bound : access.bounds) check_sum("a bound", bound.column);
    if (access.end) audit(*access.end);
  }

  void audit(const StagePlan& stage) {
    layout_ = stage.layout;
    audit(stage.load);
    audit(stage.store);
    check_sum("a modulus's row", stage.row);
    for (const Operation& operation : stage.operations) {
      check_sum("a table's entry", operation.index);
      if (operation.operand) audit(*operation.operand);
    }
  }

  const Grid& grid_;
  Layout layout_;
  int64_t tiles_ = 0;
  double furthest_offset_ = 0;
};

}  // namespace

TEST_SUITE("load") {
  TEST_CASE("no 32-bit index overflows in problems that reach beyond 2^32 elements") {
    for (const std::string problem :
         {"fft 1024 f32 batch=4200001 inplace",
          "fft 2^16 f16 batch=66001",
          "fft 2048x2048x1280 f32 inplace",
          "fft 65536x81920 f32 centered",
          "fft 2^30 f32 batch=5 inverse",
          "fft 1073741789 f32 batch=5",
          "fft 40009x131071 f32",
          "fft 60000x70000 f32 pad",
          "fft 64 f32 batch=64 istride=2^33 idist=1 ostride=-2^33 odist=1",
          "fft 64 f32 batch=70000x70000 idist=64,4480000",
          "rfft 2048x2048x2100 f32 inplace",
          "rfft 2^30 f32 batch=9 inverse",
          "rfft 1073741789 f32 batch=5",
          "dct1 2^30 f32 batch=5",
          "dct1 1073741790 f32 batch=5",
          "dst1 1073741788 f32 batch=5",
          "dct2 1073741789 f32 batch=5",
          "dct4 1073741789 f32 batch=5",
          "fft 805306457 f32 centered batch=5",
          "dst1 2^30 f32 batch=5",
          "dct2 2048x2048x1280 f32",
          "dct3 2^30 f32 batch=5",
          "dst4 1073741823 f32 batch=5",
          "hadamard 2 f32 batch=4300000001",
          "hadamard 14336 bf16 batch=300001",
          "hadamard 2^16x2^17 f32 inplace",
          "hadamard 4096 bf16 batch=2^21 quantize=i8",
          "subset-zeta 2^30 u32 batch=5",
          "ntt 2^30 u64 field=goldilocks batch=5 coset=7 oorder=reversed",
          "ntt 2^16 u32 modulus=998244353,469762049,167772161 batch=66003",
          "convolve 2^30 f32 via=rfft filter=31 mode=full batch=5",
          "convolve 1000000000 f32 via=fft filter=300000000 mode=full batch=5",
          "convolve 1000000000 f32 via=rfft filter=1000000 mode=same batch=5",
          "convolve 1000000000 u32 via=ntt field=babybear filter=100000000 mode=full batch=5",
          "ntt 2^27 u64 field=goldilocks extend=8 batch=5",
          "convolve 70000x70000 f32 via=fft filter=9x9 mode=same",
          "convolve 2^20 f32 via=fft batch=5000 filters=5000"}) {
      CAPTURE(problem);
      CHECK_NOTHROW([&] {
        const Blueprint blueprint = design(problem);
        double furthest = 0;
        for (size_t l = 0; l < blueprint.schedule.launches.size(); ++l) {
          const IndexAudit audit(blueprint.schedule.launches[l], blueprint.grids.launches[l]);
          furthest = std::max(furthest, audit.furthest_offset());
        }
        CHECK(furthest > 0x1p32);
      }());
    }
  }

  TEST_CASE("a launch of more blocks than a grid can have is refused") {
    const std::string one_row_a_block = "[8*8] columns=1 threads=32";
    CHECK(design("fft 64 f32 batch=2147483647", one_row_a_block).grids.launches[0].blocks == INT32_MAX);
    CHECK_THROWS_WITH_AS(design("fft 64 f32 batch=2^31", one_row_a_block),
                         "the batch needs over 2^31 blocks: use more columns, or split it", Error);
  }
}

}  // namespace wingbeat::engine
