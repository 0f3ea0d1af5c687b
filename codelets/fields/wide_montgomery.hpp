// Montgomery's product of 256-bit words, for p under 2^255. A factor is w 2^256 mod p.
//
// The sum is kept in two parts, `even` and `odd`, the second shifted up by a limb. Each partial product then lands on
// an aligned pair of registers, which makes it one instruction. Dividing by 2^32 swaps the parts' roles.
// The sum stays under w + p < 2p, so with one limb of `a` added it fits nine limbs.
#pragma once

#include "codelets/fields/words.hpp"

namespace wb {

struct WideMontgomery {
  using Word = U256;
  using Factor = U256;
  static constexpr int kProduct = 2;
  U256 p;
  U32 minus_inverse;  // Of p, modulo 2^32.

  WB_INLINE U256 multiply(const U256& a, const Factor& w) const {
    U256 even{};
    U256 odd{};
    WB_UNROLL
    for (int i = 0; i < kLimbs; i += 2) {
      add_row(even, odd, w, a.limb[i], i == 0);
      add_row(odd, even, w, a.limb[i + 1], false);
    }
    U256 shifted{};
    WB_UNROLL
    for (int i = 1; i < kLimbs; ++i) shifted.limb[i - 1] = odd.limb[i];
    return even + shifted;
  }

 private:
  // On entry `odd` is the last row's even part, whose lowest limb has become zero, and `even` is its odd part.
  WB_INLINE void add_row(U256& even, U256& odd, const U256& w, U32 limb, bool is_first) const {
    Carry carry;
    if (!is_first) even.limb[0] = carry.add(even.limb[0], odd.limb[1], false);
    WB_UNROLL
    for (int i = 0; i < kLimbs; ++i) odd.limb[i] = i + 2 < kLimbs ? odd.limb[i + 2] : 0;
    add_products<1>(carry, odd, w, limb, !is_first);
    add_products<0>(carry, even, w, limb, false);
    odd.limb[kLimbs - 1] = carry.add(odd.limb[kLimbs - 1], 0, true);

    const U32 multiple = even.limb[0] * minus_inverse;
    add_products<1>(carry, odd, p, multiple, false);
    add_products<0>(carry, even, p, multiple, false);
    odd.limb[kLimbs - 1] = carry.add(odd.limb[kLimbs - 1], 0, true);
  }

  // sum += every second limb of x, from kFirst on, times y.
  template <int kFirst>
  static WB_INLINE void add_products(Carry& carry, U256& sum, const U256& x, U32 y, bool continues) {
    WB_UNROLL
    for (int i = 0; i < kLimbs; i += 2) {
      sum.limb[i] = carry.add_low_product(x.limb[i + kFirst], y, sum.limb[i], continues || i > 0);
      sum.limb[i + 1] = carry.add_high_product(x.limb[i + kFirst], y, sum.limb[i + 1]);
    }
  }
};

}  // namespace wb
