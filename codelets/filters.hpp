// Bluestein's chirp and a convolution's filter, one entry at a time. A GPU and the host both run these, to the same
// bits, so this includes nothing. `Wide` is a real type that is wider than the ring's.
#pragma once

namespace wb::filters {

template <class Wide>
struct Complex {
  Wide re;
  Wide im;
};

template <class Wide>
Complex<Wide> product(const Complex<Wide>& a, const Complex<Wide>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Wide>
Complex<Wide> scaled(const Complex<Wide>& a, const Wide& factor) {
  return {a.re * factor, a.im * factor};
}

struct AddProduct {
  template <class Wide>
  Complex<Wide> operator()(const Complex<Wide>& sum, const Complex<Wide>& a, const Complex<Wide>& b) const {
    const Complex<Wide> term = product(a, b);
    return {sum.re + term.re, sum.im + term.im};
  }
};

// The powers of one root of unity, as products from two tables that have about the square root of its order each.
template <class Wide>
struct Powers {
  const Complex<Wide>* low;
  const Complex<Wide>* high;
  int low_bits;

  Complex<Wide> at(long long k) const { return product(high[k >> low_bits], low[k & ((1LL << low_bits) - 1)]); }
};

// Of a root of order 2 * length.
template <class Wide>
Complex<Wide> chirp(const Powers<Wide>& root, long long j, long long length) {
  return root.at(j * j % (2 * length));
}

// The chirp from -length to length, wrapped around a cycle of `count`.
template <class Wide>
Complex<Wide> wrapped_chirp(const Powers<Wide>& root, long long j, long long length, long long count) {
  const long long distance = j < length ? j : count - j;
  return distance < length ? chirp(root, distance, length) : Complex<Wide>{};
}

// One output of one of Stockham's steps on n values: `from` is [done][radix][rest], with `done` frequencies, and the
// output is [k][i] of [radix * done][rest]. `column` is the input's [k % done][0][i].
template <class Value, class AddProduct>
Value stockham_output(const Value* column, const Value* roots, long long n, long long radix, long long rest,
                      long long k, AddProduct add_product) {
  Value sum = *column;
  for (long long j = 1, power = 0; j < radix; ++j) {
    power += k * rest - (power + k * rest >= n ? n : 0);
    sum = add_product(sum, column[j * rest], roots[power]);
  }
  return sum;
}

// As in the graph's `Table`.
struct Digit {
  long long extent = 0;
  long long weight = 0;
};

template <class AnyDigit>
long long bin_of(long long entry, const AnyDigit* digits, int count) {
  long long bin = 0;
  for (int d = 0; d < count; entry /= digits[d++].extent) bin += entry % digits[d].extent * digits[d].weight;
  return bin;
}

inline constexpr int kMostDigits = 32;
inline constexpr int kThreads = 256;

// One launch of the kernel that makes these tables: a thread for each of the `entries` of `to`.
template <class Wide>
struct Work {
  enum class Step { chirp, wrapped_chirp, roots, stockham, store };

  Step step;
  long long entries;
  long long length;
  long long count;
  Powers<Wide> powers;
  const Complex<Wide>* from;
  const Complex<Wide>* roots;
  void* to;
  long long done;
  long long radix;
  Wide scale;
  int digit_count;
  Digit digits[kMostDigits];
};

// The first and the last step write the ring's `Real`s.
template <class Real, class Wide>
void make_entry(const Work<Wide>& work, long long entry) {
  using Step = typename Work<Wide>::Step;
  Complex<Wide> value{};
  if (work.step == Step::chirp) value = chirp(work.powers, entry, work.length);
  if (work.step == Step::wrapped_chirp) value = wrapped_chirp(work.powers, entry, work.length, work.count);
  if (work.step == Step::roots) value = work.powers.at(entry);
  if (work.step == Step::stockham) {
    const long long rest = work.count / work.done / work.radix;
    const long long k = entry / rest;
    value = stockham_output(work.from + k % work.done * work.radix * rest + entry % rest, work.roots, work.count,
                            work.radix, rest, k, AddProduct{});
  }
  if (work.step == Step::store)
    value = scaled(work.from[bin_of(entry, work.digits, work.digit_count) % work.count], work.scale);
  if (work.step == Step::chirp || work.step == Step::store) {
    static_cast<Complex<Real>*>(work.to)[entry] = {static_cast<Real>(value.re), static_cast<Real>(value.im)};
  } else {
    static_cast<Complex<Wide>*>(work.to)[entry] = value;
  }
}

}  // namespace wb::filters
