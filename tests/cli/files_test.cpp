#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "npy/npy.hpp"
#include "tests/api/refusal.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/scalars.hpp"
#include "tools/cli/arrangement.hpp"
#include "tools/cli/residues.hpp"

namespace wingbeat::testing {
namespace {

using npy::Shape;

std::string arranged(const std::string& problem, const Shape& shape, const std::vector<int>& axes = {}) {
  return cli::arrange(cli::parse_for_file(problem), shape, axes).problem.text();
}

// `words` is the file's array in C order.
void check_words(const std::string& problem, const Shape& shape, const std::vector<uint64_t>& words,
                 const std::vector<int>& axes = {}) {
  cli::check_reduced(cli::arrange(cli::parse_for_file(problem), shape, axes),
                     reinterpret_cast<const std::byte*>(words.data()));
}

}  // namespace

TEST_SUITE_BEGIN("cli");

TEST_CASE("headers are read in any key order, spacing and quoting") {
  const npy::NpyHeader header = npy::parse_npy_header("{\"shape\":(3L,0 , 2L),'fortran_order':True,'descr':'>c16'}\n");
  CHECK(header.shape == Shape{3, 0, 2});
  CHECK(header.fortran_order);
  CHECK(header.dtype.is_complex);
  CHECK(header.dtype.scalar_bytes == 8);
}

TEST_CASE("bad headers are refused") {
  const std::string whole = "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }";
  for (size_t length = 0; length < whole.size(); ++length) {
    expect_bad_request([&] { npy::parse_npy_header(whole.substr(0, length)); }, "damaged");
  }
  const auto expect_change_refused = [&](const std::string& from, const std::string& to, const std::string& cause) {
    expect_bad_request([&] { npy::parse_npy_header(std::string(whole).replace(whole.find(from), from.size(), to)); },
                       cause);
  };
  expect_change_refused("<f4", "|O", "'|O' is not a numeric type");
  expect_change_refused("'<f4'", "[('a', '<f4')]", "structured");
  expect_change_refused("3", "-3", "a length");
  expect_change_refused("3, 4", "0, 4294967296, 4294967296", "limit");
  expect_change_refused("'fortran_order': False,", "", "fortran_order");
  expect_change_refused("}", "'shape': ()}", "once each");
  expect_change_refused("}", "} x", "its end");
}

TEST_CASE("16-bit floats decode and round as the reference does") {
  for (const engine::Scalar type : {engine::Scalar::f16, engine::Scalar::bf16}) {
    const npy::Dtype dtype = npy::stored_dtype(engine::name_of(type), false);
    std::array<std::byte, 2> bytes{};
    int wrong = 0;
    for (int bits = 0; bits < 1 << 16; ++bits) {
      bytes = {static_cast<std::byte>(bits), static_cast<std::byte>(bits >> 8)};
      const double value = read_scalar(type, bytes.data());
      const long double decoded = npy::read_scalar(dtype, bytes.data());
      wrong += decoded == value || (std::isnan(decoded) && std::isnan(value)) ? 0 : 1;
      if (std::isnan(value)) continue;
      for (const double near : {value, value * 1.5, value * (1 + noise(bits) / 100)}) {
        npy::write_scalar(dtype, near, bytes.data());
        wrong += read_scalar(type, bytes.data()) == rounded(type, near) ? 0 : 1;
      }
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("a conversion rounds once") {
  const npy::Dtype half = npy::stored_dtype("f16", false);
  std::array<std::byte, 2> bytes{};
  npy::write_scalar(half, 1 + 0x1p-11L + 0x1p-60L, bytes.data());  // By way of double it would be a tie, and go down.
  CHECK(npy::read_scalar(half, bytes.data()) == 1 + 0x1p-10L);
}

TEST_CASE("only whole numbers in range become integers") {
  const auto converted = [](auto value, const char* descr, const char* type) {
    const npy::Dtype target = npy::stored_dtype(type, false);
    std::array<std::byte, 8> bytes{};
    npy::convert({1}, {npy::parse_descr(descr), {1}}, reinterpret_cast<const std::byte*>(&value), {target, {1}},
                 bytes.data());
    return npy::read_scalar(target, bytes.data());
  };
  CHECK(converted(INT64_MAX, "i8", "u64") == INT64_MAX);
  CHECK(converted(4294967295.0, "f8", "u32") == UINT32_MAX);
  for (const double value : {-1.0, 0.5, 0x1p32, double{NAN}, double{INFINITY}}) {
    expect_bad_request([&] { converted(value, "f8", "u32"); }, "whole numbers from 0 to 4294967295");
  }
  expect_bad_request([&] { converted(0x1p64, "f8", "u64"); }, "element [0]");
}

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

TEST_CASE("an unreduced value is refused by its place in the file") {
  CHECK_NOTHROW(check_words("ntt 2 u64 modulus=97,17", {2, 2}, {96, 96, 16, 16}));
  expect_bad_request(
      [] {
        check_words("ntt 2 u64 modulus=97,17", {2, 2}, {96, 96, 16, 16}, {0});
      },
      "element [0, 1] holds 96, which is not under its modulus, 17");
  CHECK_NOTHROW(check_words("ntt 2 u64 modulus=17 istride=-2", {3}, {1, 99, 1}));
  expect_bad_request([] { check_words("ntt 2 u64 modulus=17 istride=-2", {3}, {1, 99, 17}); }, "element [2] holds 17");
  expect_bad_request(
      [] {
        check_words("ntt 2 u256 modulus=17", {2, 4}, {1, 0, 0, 0, 1, 0, 0, 16});
      },
      "element [1] holds 0x0000000000000010000");
  CHECK_NOTHROW(check_words("ntt 1 u64 modulus=17,0xffffffff00000001", {2, 1}, {16, UINT64_MAX}));
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
