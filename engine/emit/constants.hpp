// The constants that stand in a kernel's source.
#pragma once

#include <string>

#include "engine/math/roots.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// exp(-2 pi i k / radix), as `wb::Root` holds it. `slope` is the smaller part over the larger one.
template <class Real>
struct UnitRoot {
  Real cosine;
  Real sine;
  Real slope;
};

template <class Real>
UnitRoot<Real> unit_root(int k, int radix) {
  const std::complex<Real> root = root_of_unity<Real>(-k, radix);
  const bool is_flat = root.imag() * root.imag() <= root.real() * root.real();
  return {root.real(), root.imag(), is_flat ? root.imag() / root.real() : root.real() / root.imag()};
}

// The definitions that the launch's floating-point units and shared memory name. A prime field's are all in tables.
std::string constants_text(const Schedule& schedule, const LaunchPlan& launch);

}  // namespace wingbeat::engine
