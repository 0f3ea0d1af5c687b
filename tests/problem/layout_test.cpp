#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/problem/layout.hpp"
#include "engine/problem/validate.hpp"
#include "tests/problem/random_problem.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;
using List = std::vector<int64_t>;

List element_offsets(const Problem& problem, Side side) {
  List extents(problem.axes.size());
  for (size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = stored_extent(problem, axis, side);
  return offsets_of(extents, strides_of(problem.axes, side));
}

// For each transform, the offsets that it reads and those that it writes.
std::set<std::pair<List, List>> transforms_of(const Problem& problem) {
  const List inputs = offsets_of(lengths_of(problem.batch), strides_of(problem.batch, Side::input));
  const List outputs = offsets_of(lengths_of(problem.batch), strides_of(problem.batch, Side::output));
  std::set<std::pair<List, List>> transforms;
  for (size_t index = 0; index < inputs.size(); ++index) {
    List read = element_offsets(problem, Side::input);
    List written = element_offsets(problem, Side::output);
    for (int64_t& offset : read) offset += inputs[index];
    for (int64_t& offset : written) offset += outputs[index];
    transforms.emplace(read, written);
  }
  return transforms;
}

bool distinct(const List& offsets) { return std::set(offsets.begin(), offsets.end()).size() == offsets.size(); }

// Brute force, in reals: no two spectrum values share an address, and no row's reals lie in another row's spectrum.
bool rows_keep_apart(int64_t length, const List& row_starts, int64_t real_stride, int64_t complex_stride) {
  std::map<int64_t, size_t> owners;
  for (size_t row = 0; row < row_starts.size(); ++row) {
    for (const int64_t offset : offsets_of({length / 2 + 1, 2}, {2 * complex_stride, 1})) {
      if (!owners.emplace(row_starts[row] + offset, row).second) return false;
    }
  }
  for (size_t row = 0; row < row_starts.size(); ++row) {
    for (const int64_t offset : offsets_of({length}, {real_stride})) {
      const auto owner = owners.find(row_starts[row] + offset);
      if (owner != owners.end() && owner->second != row) return false;
    }
  }
  return true;
}

}  // namespace

TEST_SUITE_BEGIN("problem");

TEST_CASE("default layouts are packed, with room for an in-place spectrum") {
  const Problem padded = parse_problem("rfft 3x5 f32 batch=2x7 pad inverse");
  CHECK(strides_of(padded.axes, Side::input) == List{5, 1});
  CHECK(strides_of(padded.batch, Side::input) == List{140, 20});
  CHECK(strides_of(padded.batch, Side::output) == List{105, 15});
  CHECK(byte_span(padded, Side::input).size == 280 * 8);
  CHECK(byte_span(padded, Side::output).size == 210 * 4);

  const Problem in_place = parse_problem("rfft 4x1018 f32 inplace");
  CHECK(strides_of(in_place.axes, Side::input) == List{1020, 1});
  CHECK(strides_of(in_place.axes, Side::output) == List{510, 1});
}

TEST_CASE("byte spans bound exactly the elements") {
  const Problem reversed = parse_problem("fft 4 f64 batch=3 istride=-1 idist=10");
  CHECK(byte_span(reversed, Side::input).first == -3 * 16);
  CHECK(byte_span(reversed, Side::input).size == 24 * 16);
  CHECK(byte_span(parse_problem("fft 4 f64 batch=5x0"), Side::output).size == 0);
  CHECK(byte_span(parse_problem("fft 8 f32 batch=2 idist=2147483656"), Side::input).size == 2147483664 * 8);
}

TEST_CASE("an output is refused exactly when two of its elements share an address") {
  ProblemDraws draws(3);
  int accepted = 0;
  constexpr int kTrials = 5000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const int64_t rank = draws.between(1, 5);
    const List extents = draws.list(rank, 1, 5);
    const List strides = draws.list(rank, -8 * rank, 8 * rank);
    const std::string text = fmt::format("fft {} f32 ostride={}", fmt::join(extents, "x"), fmt::join(strides, ","));
    const bool legal = distinct(offsets_of(extents, strides));
    CHECK_MESSAGE(refusal_of(text).empty() == legal, text);
    accepted += legal ? 1 : 0;
  }
  CHECK(accepted > kTrials / 5);
  CHECK(accepted < kTrials * 4 / 5);
}

TEST_CASE("an in-place rfft is refused exactly when its rows collide") {
  ProblemDraws draws(4);
  int accepted = 0;
  constexpr int kTrials = 5000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const List sizes = draws.list(3, 1, 4);  // Batch, rows, length.
    const List steps = draws.list(2, -20, 20);
    const List last = draws.list(2, -3, 3);
    const std::string text =
        fmt::format("rfft {}x{} f32 inplace batch={} istride={},{} idist={} ostride={},{} odist={}", sizes[1], sizes[2],
                    sizes[0], 2 * steps[1], last[0], 2 * steps[0], steps[1], last[1], steps[0]);
    const List row_starts = offsets_of({sizes[0], sizes[1]}, {2 * steps[0], 2 * steps[1]});
    const bool legal = rows_keep_apart(sizes[2], row_starts, last[0], last[1]);
    CHECK_MESSAGE(refusal_of(text).empty() == legal, text);
    accepted += legal ? 1 : 0;
  }
  CHECK(accepted > kTrials / 5);
  CHECK(accepted < kTrials * 4 / 5);
}

TEST_CASE("large interleavings are decided") {
  CHECK(refusal_of("fft 2 f32 batch=3 ostride=3 odist=2").empty());
  CHECK(refusal_of("fft 2^16 f64 batch=4 istride=5 idist=1 ostride=5 odist=1").empty());
  CHECK(refusal_of("rfft 1024x1024x1024 f32 batch=1000x1000 inplace").empty());
  // With coprime strides, the first clash needs each index to travel the other's stride.
  CHECK(self_overlap({{100000007, 100000037}, {100000038, 100000007}}) == Overlap::none);
  CHECK(self_overlap({{100000008, 100000037}, {100000038, 100000007}}) == Overlap::found);
}

TEST_CASE("a layout that defeats the search is refused, and says so") {
  ProblemDraws draws(5);
  const List strides = draws.list(8, int64_t{1} << 51, int64_t{1} << 52);
  const List distances = draws.list(8, int64_t{1} << 51, int64_t{1} << 52);
  const std::string text = fmt::format("fft 4x4x4x4x4x4x4x4 f32 batch=4x4x4x4x4x4x4x4 ostride={} odist={}",
                                       fmt::join(strides, ","), fmt::join(distances, ","));
  CHECK(refusal_of(text).find("too finely") != std::string::npos);
}

TEST_CASE("normalising drops and merges only what changes nothing") {
  const auto normal = [](const char* text) { return to_text(normalised(parse_problem(text))); };
  CHECK(normal("fft 3x1x3 f32 batch=2x1x5") == "fft 3x3 f32 batch=10");
  CHECK(normal("fft 1x1 f32 batch=1x1 idist=7,9") == "fft 1 f32");
  CHECK(normal("rfft 1x4x1 f32") == "rfft 4x1 f32");
  CHECK(normal("dct2 4x1 f32") == "dct2 4x1 f32");
  CHECK(normal("fft 4 f32 batch=2x3 idist=4,8 odist=4,8") == "fft 4 f32 batch=6");
  CHECK(normal("fft 4 f32 batch=2x3 odist=4,8") == "fft 4 f32 batch=3x2 idist=4,12");
  CHECK(normal("fft 4 f32 batch=3x0") == "fft 4 f32 batch=0");
}

TEST_CASE("a normalised problem reads and writes the same addresses") {
  ProblemDraws draws(6);
  for (int trial = 0; trial < 1000; ++trial) {
    const Problem problem = draws.legal_problem();
    const Problem normal = normalised(problem);
    CAPTURE(to_text(problem));
    CHECK(transforms_of(normal) == transforms_of(problem));
    CHECK(total_scale(normal) == total_scale(problem));
    CHECK(normalised(normal) == normal);
  }
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
