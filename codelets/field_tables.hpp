// A prime field's tables, one entry at a time. As with filters.hpp, a GPU and the host both run these. `Field` has
// `add` and `multiply`, on plain residues.
#pragma once

#include "codelets/filters.hpp"

namespace wb::field_tables {

// A sequence in which each bit of the index stands for a factor, such as a root's powers. So it is the products of two
// short tables, which lie one after the other in the scratch memory.
struct Products {
  long long first;
  int low_bits;

  template <class Field, class Residue>
  Residue at(const Field& field, const Residue* scratch, long long k) const {
    const long long low_count = 1LL << low_bits;
    return field.multiply(scratch[first + (k & (low_count - 1))], scratch[first + low_count + (k >> low_bits)]);
  }
};

// One step of making a table. Its places count residues of the scratch memory.
struct Work {
  enum class Step { products, bins_by_positions, chirp, wrapped_chirp, stockham, reorder };

  Step step;
  long long entries;
  long long length;
  long long count;
  Products roots;
  Products weights;   // What a chirp, or a bin's power, is multiplied by.
  long long row_gap;  // Between the products of one row of `count` and the next's.
  long long from;
  long long to;  // Negative for the table itself.
  long long all_roots;
  long long done;
  long long radix;
  bool reverses_bins;
  int digit_count;
  filters::Digit digits[filters::kMostDigits];
};

inline long long reversed_among(long long index, long long count) {
  long long reversed = 0;
  for (; count > 1; count /= 2, index /= 2) reversed = 2 * reversed + index % 2;
  return reversed;
}

template <class Field, class Residue>
Residue value_of(const Field& field, const Work& work, const Residue* scratch, long long entry) {
  const long long j = filters::bin_of(entry, work.digits, work.digit_count) % work.count;
  if (work.step == Work::Step::reorder) return scratch[work.from + j];
  if (work.step == Work::Step::products)
    return Products{work.roots.first + entry / work.count * work.row_gap, work.roots.low_bits}.at(field, scratch, j);
  if (work.step == Work::Step::bins_by_positions) {
    const long long position = j / work.done;
    const long long bin = work.reverses_bins ? reversed_among(j % work.done, work.done) : j % work.done;
    return field.multiply(work.roots.at(field, scratch, bin * position),
                          work.weights.at(field, scratch, position / work.radix));
  }
  if (work.step == Work::Step::stockham) {
    const auto add_product = [&](const Residue& sum, const Residue& a, const Residue& b) {
      return field.add(sum, field.multiply(a, b));
    };
    return filters::stockham_entry(scratch + work.from, scratch + work.all_roots, work.count, work.done, work.radix, j,
                                   add_product);
  }
  const long long place = j < work.length || work.step == Work::Step::chirp ? j : work.count - j;
  if (place >= work.length) return Residue{};
  return field.multiply(work.roots.at(field, scratch, place * place % work.length),
                        work.weights.at(field, scratch, place));
}

// How the multipliers of fields/ take a factor of up to 64 bits.
struct FactorForm {
  enum class Kind { plain, shoup, barrett, fp64, mersenne };

  Kind kind;
  int word_bytes;
  int shift;  // Brings p's highest bit to the top of the word.
  unsigned long long p;
  unsigned long long inverse;  // Of p, modulo 2^64.
  unsigned long long range;    // The word's, modulo p.

  // `times_range()` gives w * range modulo p, which is the remainder that goes with Shoup's quotient.
  template <class TimesRange>
  void write(void* table, long long entry, unsigned long long w, TimesRange times_range) const {
    const auto put = [&](long long place, unsigned long long word) {
      if (word_bytes == 4) static_cast<unsigned*>(table)[place] = static_cast<unsigned>(word);
      if (word_bytes == 8) static_cast<unsigned long long*>(table)[place] = word;
    };
    if (kind == Kind::fp64) {
      static_cast<double*>(table)[entry] = 2 * w > p ? -static_cast<double>(p - w) : static_cast<double>(w);
    } else if (kind == Kind::mersenne) {
      put(entry, 2 * (2 * w > p ? w - p : w));
    } else if (kind == Kind::shoup) {
      put(2 * entry, w);
      put(2 * entry + 1, (0 - times_range()) * inverse);
    } else {
      put(entry, kind == Kind::barrett ? w << shift : w);
    }
  }
};

// The argument of the kernel that runs one step.
struct Launch {
  Work work;
  FactorForm form;
  unsigned long long r_squared;  // 2^128 modulo p.
  unsigned long long* scratch;
  void* table;
};

}  // namespace wb::field_tables
