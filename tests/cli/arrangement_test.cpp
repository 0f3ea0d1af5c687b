#include <doctest/doctest.h>

#include "engine/npy/npy.hpp"
#include "tests/api/refusal.hpp"
#include "tools/cli/arrangement.hpp"

namespace wingbeat::testing {
namespace {

using npy::Shape;

std::string arranged(const std::string& problem, const Shape& shape, const std::vector<int>& axes = {}) {
  return cli::arrange(cli::parse_for_file(problem), shape, axes).problem.text();
}

}  // namespace

TEST_SUITE_BEGIN("cli");

TEST_CASE("a file's other axes become the batch, by strides") {
  CHECK(arranged("fft 8 f32", {2, 1, 3, 8}) == "fft 8 f32 batch=6");
  CHECK(arranged("fft 8 f32", {2, 8, 3, 5}, {1}) ==
        "fft 8 f32 batch=2x15 istride=15 idist=120,1 ostride=15 odist=120,1");
  CHECK(arranged("rfft 6x4 f32", {4, 6}, {1, 0}) == "rfft 6x4 f32 istride=1,6 ostride=1,6");
  CHECK(arranged("rfft 8 f32 inplace", {8, 3}, {0}) == "rfft 8 f32 batch=3 inplace");
  CHECK(arranged("fft 2x2x2x2x2x2x2x2 f32", Shape(17, 2), {1, 3, 5, 7, 9, 11, 13, 15}) ==
        "fft 2x2x2x2x2x2x2x2 f32 batch=512");
}

TEST_CASE("a file that does not fit the problem is refused") {
  expect_bad_request([] { arranged("fft 8 f32", {8, 4}); }, "(8, 4)");
  expect_bad_request([] { arranged("fft 8 f32", {}); }, "fewer");
  expect_bad_request([] { arranged("rfft 8 f32 inverse", {8}); }, "shape (5,)");
  expect_bad_request([] { arranged("fft 8 f32 batch=1", {2, 8}); }, "batch=1");
  expect_bad_request([] { arranged("fft 8 f32 batch=3x2", {2, 3, 8}); }, "batch=3x2");
  expect_bad_request([] { arranged("fft 8 f32", {8, 8}, {0, 1}); }, "one for each");
  expect_bad_request([] { arranged("fft 8x8 f32", {8, 8}, {1, -1}); }, "twice");
  expect_bad_request([] { arranged("fft 8 f32", {8, 8}, {2}); }, "axis 2");
  expect_bad_request([] { arranged("fft 8 f32 istride=1", {8}, {0}); }, "istride");
  expect_bad_request([] { arranged("fft 8 f32 istride=2", {14}); }, "15 elements");
}

TEST_CASE("a list of moduli may take its batch from the file") {
  CHECK(arranged("ntt 8 u32 modulus=17,97", {3, 2, 8}) == "ntt 8 u32 batch=6 modulus=17,97");
  expect_bad_request([] { arranged("ntt 8 u32 modulus=17,97", {3, 8}); }, "the batch is 3");
  expect_bad_request([] { arranged("ntt 8 u32 modulus=17,97 batch=0", {2, 8}); }, "batch=0 does not match");
  expect_bad_request([] { arranged("ntt 8 u32 modulus=17,97 istride=1", {16}); }, "the batch is 1");
  expect_bad_request([] { arranged("ntt 8 u32 modulus=17,97 root=2,2", {2, 8}); }, "root 2 does not have order 8");
}

TEST_CASE("u256 files have a last axis of limbs") {
  CHECK(arranged("ntt 4 u256 field=bn254", {4, 3, 4}, {-2}) ==
        "ntt 4 u256 batch=3 istride=3 idist=1 ostride=3 odist=1 field=bn254");
  CHECK(cli::arrange(cli::parse_for_file("ntt 4 u256 field=bn254 ostride=2"), {4, 4}, {}).output.shape == Shape{7, 4});
  expect_bad_request([] { arranged("ntt 8 u256 field=bn254", {8}); }, "last axis of 4");
  expect_bad_request([] { arranged("ntt 4 u256 field=bn254", {4}); }, "not counting the file's last axis");
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
