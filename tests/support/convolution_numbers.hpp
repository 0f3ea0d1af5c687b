// The kinds of number that convolution_reference.cpp convolves. Each has an Element, which the tests carry as `parts`
// scalars, and the reference transform of an array of them, whose inverse is normalised.
#pragma once

#include <algorithm>
#include <complex>
#include <cstring>
#include <vector>

#include "tests/support/butterfly_reference.hpp"
#include "tests/support/modular.hpp"
#include "tests/support/ntt_reference.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {

template <class Number>
struct PlainNumbers {
  using Element = Number;

  static Element add(Element a, Element b) { return a + b; }
  static Element multiply(Element a, Element b) { return a * b; }
  static Element conjugate(Element a) { return a; }
  static Element wrap(int64_t /*length*/) { return 1; }
  static bool has_order(int64_t /*order*/) { return true; }

  Element scale = 1;
  size_t parts = 1;
};

// Real data is convolved as complex too.
template <class Real>
struct ComplexNumbers : PlainNumbers<std::complex<Real>> {
  using Element = std::complex<Real>;

  template <class Scalar>
  Element load(const Scalar* from, uint64_t /*sign_bit*/) const {
    return Element(from[0], this->parts == 2 ? from[1] : 0);
  }
  void store(Element value, Real* to) const { std::copy_n(reinterpret_cast<Real*>(&value), this->parts, to); }
  static Element conjugate(Element a) { return std::conj(a); }

  static void transform(engine::Problem plain, std::vector<Element>& values) {
    plain.op = record_of(Via::fft);
    auto* const scalars = reinterpret_cast<Real*>(values.data());
    std::ranges::copy(reference(plain, std::vector<Real>(scalars, scalars + 2 * values.size())), scalars);
  }
};

template <class Real>
struct RealNumbers : PlainNumbers<Real> {
  template <class Scalar>
  static Real load(const Scalar* from, uint64_t /*sign_bit*/) {
    return *from;
  }
  static void store(Real value, Real* to) { *to = value; }
  static void transform(const engine::Problem& plain, std::vector<Real>& values) { values = reference(plain, values); }
};

struct WrappingNumbers : PlainNumbers<uint64_t> {
  static uint64_t load(const double* from, uint64_t /*sign_bit*/) { return word_in(*from); }
  void store(uint64_t value, double* to) const { *to = carrying(type, value); }

  // Dividing leaves the low 32 bits right, which is all that a Hadamard convolution keeps.
  static void transform(const engine::Problem& plain, std::vector<uint64_t>& values) {
    values = butterfly_reference(plain, std::move(values));
    if (via(plain) != Via::hadamard || !plain.inverse) return;
    for (uint64_t& value : values) value /= values.size();
  }

  engine::Scalar type = engine::Scalar::u64;
};

template <class Modulus>
class ModularNumbers : public Modulus {
 public:
  using Element = typename Modulus::Residue;

  ModularNumbers(const engine::Problem& problem, const engine::Natural& modulus)
      : Modulus(modulus.limbs), parts(limbs_in(problem.type)), ntt_(ntt_of(problem)), modulus_(modulus) {
    scale = negated_if(ntt_.scale_is_negative, this->reduce(ntt_.scale.limbs));
  }

  Element load(const double* from, uint64_t sign_bit) const {
    Limbs limbs{};
    std::memcpy(limbs.data(), from, sizeof(Element));
    return residue_of<Modulus>(*this, limbs, sign_bit);
  }
  static void store(const Element& value, double* to) { std::memcpy(to, &value, sizeof(Element)); }
  static Element conjugate(const Element& a) { return a; }

  Element wrap(int64_t length) const {
    return negated_if(ntt_.negacyclic || ntt_.field.starts_with("ml-"),
                      power(*this, this->reduce(ntt_.coset.limbs), {static_cast<uint64_t>(length)}));
  }

  bool has_order(int64_t order) const {
    Limbs rest = modulus_.limbs;
    return order == 1 || divide(rest, order) == 1;
  }

  void transform(engine::Problem plain, std::vector<Element>& values) const {
    edit_ntt(plain).moduli = {modulus_};
    std::vector<double> carried(values.size() * parts);
    std::memcpy(carried.data(), values.data(), carried.size() * sizeof(double));
    std::memcpy(values.data(), ntt_reference(plain, carried).data(), carried.size() * sizeof(double));
  }

  Element scale{};
  size_t parts;

 private:
  Element negated_if(bool negative, const Element& value) const { return negative ? this->subtract({}, value) : value; }

  const engine::NttOptions& ntt_;
  engine::Natural modulus_;
};

}  // namespace wingbeat::testing
