#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/distributed/host_codelets.hpp"
#include "tests/support/noise.hpp"

namespace wingbeat::testing {
namespace {

template <class RealType, int kWidth>
struct Width {
  using Real = RealType;
  static constexpr int kBits = kWidth;

  // Through the packed words, as real elements and as complex ones.
  static std::vector<Real> sent(const std::vector<Real>& group, Real absmax) {
    using Codes = wb::wire::Codes<Real, kBits>;
    const short exponent = wb::wire::shared_exponent(absmax);
    std::vector<Real> received;
    for (const Real value : group) {
      wb::wire::Packed<kBits, 1> single{};
      wb::wire::Packed<kBits, 2> pair{};
      static_assert(sizeof(single) * 8 == kBits && sizeof(pair) * 4 == kBits);
      single.set(0, Codes::encode(value, exponent));
      pair.set(0, -1);
      pair.set(1, single.get(0));
      CHECK(pair.get(0) == -1);
      received.push_back(Codes::decode(static_cast<typename Codes::Code>(pair.get(1)), exponent));
    }
    return received;
  }
};

}  // namespace

TEST_SUITE_BEGIN("alone");

#define WINGBEAT_WIDTHS                                                                                           \
  Width<float, 16>, Width<float, 24>, Width<double, 16>, Width<double, 24>, Width<double, 32>, Width<double, 40>, \
      Width<double, 48>

TEST_CASE("the wire format has the documented codes") {
  using Codes = wb::wire::Codes<double, 16>;
  CHECK(wb::wire::shared_exponent(3.0) == 2);
  CHECK(wb::wire::shared_exponent(4.0F) == 3);
  CHECK(wb::wire::shared_exponent(0x1p-1074) == -1073);
  CHECK(Codes::encode(3, 2) == 24576);
  CHECK(Codes::encode(-0.5, 2) == -4096);
  CHECK(Codes::encode(2.5, 15) == 2);
  CHECK(Codes::encode(-3.5, 15) == -4);
  wb::wire::Packed<24, 2> pair{};
  pair.set(0, 0x123456);
  pair.set(1, -2);
  CHECK(std::vector(pair.word, pair.word + 3) == std::vector<unsigned short>{0x3456, 0xfe12, 0xffff});
}

TEST_CASE_TEMPLATE("a value is off by no more than the bound, at every magnitude", W, WINGBEAT_WIDTHS) {
  using Real = typename W::Real;
  using Limits = std::numeric_limits<Real>;
  uint64_t counter = 0;
  long double worst = 0;
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent; ++exponent) {
    for (const Real top : {Real{1}, 2 - Limits::epsilon(), static_cast<Real>(1.5 + noise(counter++) / 4)}) {
      const Real absmax = std::ldexp(top, exponent);
      std::vector<Real> group{absmax, -absmax, 0, Limits::denorm_min()};
      for (int i = 0; i < 4; ++i) group.push_back(absmax * static_cast<Real>(std::ldexp(noise(counter++), -9 * i)));
      const std::vector<Real> received = W::sent(group, absmax);
      CHECK(received[2] == 0);
      for (size_t i = 0; i < group.size(); ++i) {
        const long double error = std::abs(static_cast<long double>(received[i]) - group[i]) / absmax;
        worst = error <= worst ? worst : (std::isnan(error) ? Limits::infinity() : error);
      }
    }
  }
  CHECK(worst <= std::ldexp(1.0L, 1 - W::kBits));
  CHECK(worst > std::ldexp(1.0L, -1 - W::kBits));
  CHECK(W::sent({0, 0}, 0) == std::vector<Real>{0, 0});
}

TEST_CASE_TEMPLATE("what is not finite never comes back finite", W, WINGBEAT_WIDTHS) {
  using Real = typename W::Real;
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
  for (const Real absmax : {kInfinity, kNan, -kNan}) {
    const std::vector<Real> received = W::sent({kInfinity, -kInfinity, kNan, -kNan, 1, 0}, absmax);
    CHECK(received[0] == kInfinity);
    CHECK(received[1] == -kInfinity);
    CHECK(std::all_of(received.begin() + 2, received.end(), [](Real value) { return std::isnan(value); }));
  }
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
