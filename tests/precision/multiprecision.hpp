// MPFR's numbers, and the transforms by their definitions in them.
#pragma once

#include <mpfr.h>

#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

class Big {
 public:
  Big(double value = 0, mpfr_prec_t bits = 192) {
    mpfr_init2(value_, bits);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Big(const Big& other) : Big(0, mpfr_get_prec(other.value_)) { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Big& operator=(Big other) {
    mpfr_swap(value_, other.value_);
    return *this;
  }
  ~Big() { mpfr_clear(value_); }

  mpfr_ptr get() { return value_; }
  mpfr_srcptr get() const { return value_; }
  double rounded() const { return mpfr_get_d(value_, MPFR_RNDN); }

  friend Big operator+(const Big& a, const Big& b) { return of(mpfr_add, a, b); }
  friend Big operator-(const Big& a, const Big& b) { return of(mpfr_sub, a, b); }
  friend Big operator*(const Big& a, const Big& b) { return of(mpfr_mul, a, b); }
  friend Big operator/(const Big& a, const Big& b) { return of(mpfr_div, a, b); }
  friend Big sqrt(const Big& a) { return of(mpfr_sqrt, a); }

 private:
  template <class Function, class... Operands>
  static Big of(Function function, const Operands&... operands) {
    Big result;
    function(result.value_, operands.value_..., MPFR_RNDN);
    return result;
  }

  mpfr_t value_;
};

// Scalars, with real and imaginary parts in turn where the side is complex.
using BigValues = std::vector<Big>;

// For packed problems of one axis. Cosine and sine transforms are forward, and only dct2 may be ortho. Convolutions are
// cyclic, with one filter of the full length.
BigValues exact_output(const engine::Problem& problem, const BigValues& input, const BigValues& filter = {});

double relative_error(const BigValues& values, const BigValues& exact);

}  // namespace wingbeat::testing
