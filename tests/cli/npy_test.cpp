#include "engine/npy/npy.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "tests/api/refusal.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {

TEST_SUITE_BEGIN("cli");

TEST_CASE("headers are read in any key order, spacing and quoting") {
  const npy::NpyHeader header = npy::parse_npy_header("{\"shape\":(3L,0 , 2L),'fortran_order':True,'descr':'>c16'}\n");
  CHECK(header.shape == npy::Shape{3, 0, 2});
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

TEST_SUITE_END();

}  // namespace wingbeat::testing
