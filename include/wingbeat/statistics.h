/* What an instrumented plan, or wingbeat::Instrumented, saw of its arithmetic. docs/precision.md defines each count.
 * It includes no other header, so that NVRTC can compile it. */
#ifndef WINGBEAT_STATISTICS_H
#define WINGBEAT_STATISTICS_H

#define WINGBEAT_STATISTICS_VERSION 1

/* While a range has seen nothing, `smallest` is WINGBEAT_EMPTY_RANGE and `largest` is its negative. */
#define WINGBEAT_EMPTY_RANGE 32767

typedef struct wingbeat_range {
  long long smallest;
  long long largest;
} wingbeat_range;

/* 256 bytes, in every version. Operations are on real numbers, so a complex sum is two additions. */
typedef struct wingbeat_statistics {
  long long version;

  long long additions;
  long long subtractions;
  long long multiplications;
  long long fused_multiply_adds;
  long long divisions;
  long long square_roots;
  long long conversions; /* To a narrower type. */

  long long full_cancellations;    /* Two terms that are not zero, and a sum that is. */
  long long partial_cancellations; /* A sum that lies over half the format's digits below its larger term. */
  long long overflows;             /* Finite operands, and a result that is not. */
  long long underflows;            /* A result that should not be zero, and is below the normal range. */

  long long subnormal_operands;
  long long infinite_operands;
  long long nan_operands;
  long long subnormal_results;
  long long infinite_results;
  long long nan_results;

  /* Among the operands and results of double words. */
  long long overlapping_limbs; /* The gap is negative. */
  long long inverted_limbs;    /* The low limb is the larger. */

  wingbeat_range operand_exponents; /* floor(log2 |x|), where x is finite and not zero. */
  wingbeat_range result_exponents;
  wingbeat_range limb_gaps; /* The bits between the high limb's last and the low limb's first. */

  long long reserved[6];
} wingbeat_statistics;

#endif
