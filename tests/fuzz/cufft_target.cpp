// The arguments of cuFFT's plan makers, written as the parameters of cufftXtMakePlanMany:
//   RANK N INEMBED ISTRIDE IDIST ITYPE ONEMBED OSTRIDE ODIST OTYPE BATCH EXECUTIONTYPE
// An array's values have commas between them, and a word that holds no number is a null pointer, or 0.
#include <algorithm>
#include <array>

#include "engine/api/cufft/request.hpp"
#include "engine/api/cufft/status.hpp"
#include "engine/problem/options.hpp"
#include "tests/fuzz/rules.hpp"

namespace wingbeat::fuzz {
namespace {

using cufft::Size;

constexpr size_t kParameters = 12;

// A program's array is as long as its rank says, so a short one is filled up with ones.
struct Parameter {
  std::array<Size, cufft::kMostAxes> values{0, 1, 1};
  bool is_null = true;

  Size number() const { return values[0]; }
  const Size* array() const { return is_null ? nullptr : values.data(); }
  cudaDataType type() const { return static_cast<cudaDataType>(number() & 31); }
};

cufft::Request request_in(std::string_view input) {
  std::array<Parameter, kParameters> given;
  const auto words = engine::split(input, ' ');
  for (size_t i = 0; i < std::min(words.size(), given.size()); ++i) {
    const auto parts = engine::split(words[i], ',');
    for (size_t axis = 0; axis < std::min<size_t>(parts.size(), cufft::kMostAxes); ++axis) {
      const std::optional<int64_t> value = engine::parse_integer(parts[axis]);
      if (value) given.at(i).values.at(axis) = *value;
      given.at(i).is_null &= !value;
    }
  }
  const auto& [rank, n, inembed, istride, idist, itype, onembed, ostride, odist, otype, batch, execution] = given;
  return cufft::request_for(static_cast<int>(rank.number()), n.array(), inembed.array(), istride.number(),
                            idist.number(), onembed.array(), ostride.number(), odist.number(),
                            {itype.type(), otype.type(), execution.type()}, batch.number());
}

// cuFFT's manual puts element (x, y, z) of transform b at b * dist + ((x * embed[1] + y) * embed[2] + z) * stride.
void check_last_element(const engine::Problem& problem, engine::Side side, const cufft::Embedding& embedding) {
  if (embedding.extents.empty()) return;
  const int64_t last_row = problem.batch.at(0).length - 1;
  __int128 documented = 0;
  __int128 ours = __int128{last_row} * problem.batch[0].stride(side);
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    const int64_t last = stored_extent(problem, axis, side) - 1;
    documented = documented * embedding.extents[axis] + last;
    ours += __int128{last} * problem.axes[axis].stride(side);
  }
  require(ours == documented * embedding.stride + __int128{last_row} * embedding.distance,
          "the last element lies where cuFFT has it");
}

bool run_cufft(const Workbench&, std::string_view input) try {
  const cufft::Request request = request_in(input);
  check(request);
  bool is_served = false;
  for (const cufft::Way way : request.ways()) {
    engine::Problem problem;
    if (!accepts([&] { problem = engine::parse_problem(request.problem_text(way)); })) continue;
    is_served = true;
    require(std::ranges::equal(problem.axes, request.lengths, {}, &engine::Axis::length) &&
                transform_count(problem) == request.batch,
            "the problem has the request's sizes");
    require(total_scale(problem) == 1, "cuFFT never scales");
    check_last_element(problem, engine::Side::input, request.input);
    check_last_element(problem, engine::Side::output, request.output);
  }
  return is_served;
} catch (const cufft::Failure& failure) {
  require(failure.status != CUFFT_SUCCESS && *failure.what() != '\0', "a refusal has a status and a cause");
  return false;
}

// The types are cudaDataType's values: 0 and 4 for real and complex f32, 1 and 5 for f64, 2 and 6 for f16.
Seeds cufft_seeds(const Workbench&) {
  return {"1 1024 null 1 0 4 null 1 0 4 8 4",
          "2 4,6 5,8 1 40 0 4,4 1 16 4 3 4",
          "3 5,7,9 5,7,5 2 350 5 6,8,12 1 576 1 2 5",
          "2 64,32 null 0 0 2 null 0 0 6 1 6",
          "1 100 100 64 1 5 100 64 1 5 64 5",
          "3 1024,1024,1024 1024,2^20,2^20 2 2^52 4 1024,1024,1024 1 2^30 4 16 4"};
}

}  // namespace

const Target kCufft{"cufft", run_cufft, cufft_seeds};

}  // namespace wingbeat::fuzz
