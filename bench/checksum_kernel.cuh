// The benchmark's one kernel. It is compiled after codelets/hardware.hpp, noise.hpp and checksum_arguments.hpp.

namespace wingbeat::bench {

constexpr wb::Caching kNormal = wb::Caching::normal;

WB_INLINE double load(Stored type, const void* data, long long offset) {
  if (type == Stored::f64) return wb::load_global<kNormal>(static_cast<const double*>(data) + offset);
  if (type == Stored::f32) return wb::load_global<kNormal>(static_cast<const float*>(data) + offset);
  if (type == Stored::f16) return wb::to_float(wb::load_global<kNormal>(static_cast<const wb::Half*>(data) + offset));
  return wb::to_float(wb::load_global<kNormal>(static_cast<const wb::BFloat*>(data) + offset));
}

WB_INLINE void store(Stored type, void* data, long long offset, double value) {
  const auto single = static_cast<float>(value);
  if (type == Stored::f64) wb::store_global<kNormal>(static_cast<double*>(data) + offset, value);
  if (type == Stored::f32) wb::store_global<kNormal>(static_cast<float*>(data) + offset, single);
  if (type == Stored::f16) wb::store_global<kNormal>(static_cast<wb::Half*>(data) + offset, wb::to_half(single));
  if (type == Stored::bf16) wb::store_global<kNormal>(static_cast<wb::BFloat*>(data) + offset, wb::to_bfloat(single));
}

WB_INLINE double input_at(Stored type, long long offset) {
  const double value = testing::noise(offset);
  const auto single = static_cast<float>(value);
  if (type == Stored::f64) return value;
  if (type == Stored::f32) return single;
  return type == Stored::f16 ? wb::to_float(wb::to_half(single)) : wb::to_float(wb::to_bfloat(single));
}

WB_INLINE long long offset_of(const Strides& strides, long long index) {
  long long offset = 0;
  for (int d = strides.count - 1; d > 0; --d) {
    offset += index % strides.extent[d] * strides.stride[d];
    index /= strides.extent[d];
  }
  return offset + index * strides.stride[0];
}

struct WideSum {
  double high = 0;
  double low = 0;

  // Knuth's two-sum.
  WB_INLINE void add(double term) {
    const double sum = high + term;
    const double taken = sum - high;
    low += (high - (sum - taken)) + (term - taken);
    high = sum;
  }
};

// Calls `add(offset, negated)` for each scalar that goes into one sum.
template <class Add>
WB_INLINE void for_each_term(const ChecksumArguments& arguments, long long item, const Add& add) {
  const long long within = offset_of(arguments.transform, item % arguments.scalars_per_transform);
  for (long long row = item / arguments.scalars_per_transform; row < arguments.transforms; row += arguments.groups) {
    add(offset_of(arguments.batch, row) + within, (testing::scramble(~row) & 1) != 0);
  }
}

WB_INLINE WideSum signed_sum(const ChecksumArguments& arguments, long long item) {
  WideSum sum;
  for_each_term(arguments, item, [&](long long offset, bool negated) {
    const double value = arguments.task == Task::sum_input ? input_at(arguments.type, offset)
                                                           : load(arguments.type, arguments.data, offset);
    sum.add(negated ? -value : value);
  });
  return sum;
}

WB_INLINE unsigned long long word_at(const ChecksumArguments& arguments, long long offset) {
  return testing::scramble_below(arguments.limits[offset & 3], offset) ^ arguments.flipped_bits;
}

template <class Word>
WB_INLINE Word term_at(const ChecksumArguments& arguments, long long offset) {
  if (arguments.task == Task::sum_input) return static_cast<Word>(word_at(arguments, offset));
  return wb::load_global<kNormal>(static_cast<const Word*>(arguments.data) + offset);
}

struct Residue {
  unsigned long long limb[4]{};

  // Adds or subtracts modulo 2^256, and returns whether it wrapped. a - b is a + ~b + 1.
  WB_INLINE bool add(const Residue& other, bool negated) {
    bool carry = negated;
    WB_UNROLL
    for (int i = 0; i < 4; ++i) {
      const unsigned long long sum = limb[i] + (negated ? ~other.limb[i] : other.limb[i]) + (carry ? 1 : 0);
      carry = carry ? sum <= limb[i] : sum < limb[i];
      limb[i] = sum;
    }
    return carry != negated;
  }
};

// Horner's rule over the word's bits, of which a signed word's first has a negative weight.
WB_INLINE Residue reduced(Residue word, int bits, bool is_signed, const Residue& modulus) {
  for (int bit = bits; bit < 256; ++bit) word.add(Residue(word), false);
  Residue rest;
  for (int bit = 0; bit < bits; ++bit) {
    const bool is_set = word.add(Residue(word), false);
    rest.add(Residue(rest), false);
    const bool is_negative = rest.add(Residue{{is_set ? 1ULL : 0ULL}}, is_signed && bit == 0);
    if (is_negative || rest.add(modulus, true)) rest.add(modulus, false);
  }
  return rest;
}

// An output that is not reduced is wrong, whatever it sums to.
template <class Word>
WB_INLINE bool process_residues(const ChecksumArguments& arguments, long long item) {
  const long long scalar = item * arguments.limbs;
  const long long index = scalar / arguments.scalars_per_transform % arguments.modulus_count;
  Residue modulus;
  WB_UNROLL
  for (int i = 0; i < 4; ++i) modulus.limb[i] = wb::load_global<kNormal>(arguments.moduli + 4 * index + i);
  Residue sum;
  bool wrong = false;
  for_each_term(arguments, scalar, [&](long long offset, bool negated) {
    Residue term;
    WB_UNROLL
    for (int i = 0; i < 4; ++i) term.limb[i] = i < arguments.limbs ? term_at<Word>(arguments, offset + i) : 0;
    if (arguments.flipped_bits != 0)
      term = reduced(term, 8 * sizeof(Word) * arguments.limbs, arguments.is_signed, modulus);
    Residue complement = term;
    if (!complement.add(modulus, true)) wrong = true;
    // The complement is term - p, so adding it wraps unless the sum goes negative.
    if (negated ? sum.add(term, true) : !sum.add(complement, false)) sum.add(modulus, false);
  });
  auto* const kept = reinterpret_cast<unsigned long long*>(arguments.high) + scalar;
  WB_UNROLL
  for (int i = 0; i < 4; ++i) {
    if (i >= arguments.limbs) continue;
    if (arguments.task == Task::sum_input) wb::store_global<kNormal>(kept + i, sum.limb[i]);
    if (arguments.task == Task::compare_output && sum.limb[i] != wb::load_global<kNormal>(kept + i)) wrong = true;
  }
  return wrong;
}

// Does the task for one item of integers. Returns whether a comparison failed.
template <class Word>
WB_INLINE bool process_words(const ChecksumArguments& arguments, long long item) {
  Word* const data = static_cast<Word*>(arguments.data);
  if (arguments.task == Task::fill) {
    wb::store_global<kNormal>(data + arguments.first + item,
                              static_cast<Word>(word_at(arguments, arguments.first + item)));
    return false;
  }
  if (arguments.modulus_count > 0) return process_residues<Word>(arguments, item);
  Word sum = 0;
  for_each_term(arguments, item, [&](long long offset, bool negated) {
    const Word word = term_at<Word>(arguments, offset);
    sum += negated ? 0 - word : word;
  });
  auto* const kept = reinterpret_cast<unsigned long long*>(arguments.high) + item;
  if (arguments.task == Task::compare_output) return sum != wb::load_global<kNormal>(kept);
  wb::store_global<kNormal, unsigned long long>(kept, sum);
  return false;
}

WB_INLINE void store_block_total(double* total, int slot, double value) {
  const int first_byte = slot * kChecksumThreads * 8;
  wb::store_shared(first_byte + wb::thread_index() * 8, value);
  wb::barrier();
  if (wb::thread_index() != 0) return;
  double sum = 0;
  for (int thread = 0; thread < kChecksumThreads; ++thread) sum += wb::load_shared<double>(first_byte + thread * 8);
  wb::store_global<kNormal>(total + slot, sum);
}

WB_INLINE void run(const ChecksumArguments& arguments) {
  const long long block = wb::block_index();
  double squared_difference = 0;
  double squared_size = 0;
  for (long long item = block * kChecksumThreads + wb::thread_index(); item < arguments.items;
       item += arguments.blocks * kChecksumThreads) {
    if (arguments.type == Stored::u32 || arguments.type == Stored::u64) {
      const bool wrong = arguments.type == Stored::u32 ? process_words<unsigned>(arguments, item)
                                                       : process_words<unsigned long long>(arguments, item);
      squared_difference += wrong ? 1 : 0;
      squared_size += 1;
      continue;
    }
    if (arguments.task == Task::fill) {
      store(arguments.type, arguments.data, arguments.first + item, input_at(arguments.type, arguments.first + item));
      continue;
    }
    const WideSum sum = signed_sum(arguments, item);
    if (arguments.task == Task::sum_input) {
      const double high = sum.high + sum.low;
      wb::store_global<kNormal>(arguments.high + item, high);
      wb::store_global<kNormal>(arguments.low + item, sum.low - (high - sum.high));
      continue;
    }
    const double high = wb::load_global<kNormal>(arguments.high + item) * arguments.scale;
    const double low = arguments.low == nullptr ? 0 : wb::load_global<kNormal>(arguments.low + item) * arguments.scale;
    const double difference = (sum.high - high) + (sum.low - low);
    squared_difference += difference * difference;
    squared_size += high * high;
  }
  if (arguments.task != Task::compare_output) return;
  store_block_total(arguments.squares + 2 * block, 0, squared_difference);
  store_block_total(arguments.squares + 2 * block, 1, squared_size);
}

}  // namespace wingbeat::bench

WB_KERNEL(wingbeat::bench::kChecksumThreads, 4, wingbeat::bench::ChecksumArguments) { wingbeat::bench::run(arguments); }
