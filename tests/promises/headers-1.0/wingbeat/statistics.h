#ifndef WINGBEAT_STATISTICS_H
#define WINGBEAT_STATISTICS_H
#define WINGBEAT_STATISTICS_VERSION 1
#define WINGBEAT_EMPTY_RANGE 32767
typedef struct wingbeat_range {
  long long smallest;
  long long largest;
} wingbeat_range;
typedef struct wingbeat_statistics {
  long long version;
  long long additions;
  long long subtractions;
  long long multiplications;
  long long fused_multiply_adds;
  long long divisions;
  long long square_roots;
  long long conversions;
  long long full_cancellations;
  long long partial_cancellations;
  long long overflows;
  long long underflows;
  long long subnormal_operands;
  long long infinite_operands;
  long long nan_operands;
  long long subnormal_results;
  long long infinite_results;
  long long nan_results;
  long long overlapping_limbs;
  long long inverted_limbs;
  wingbeat_range operand_exponents;
  wingbeat_range result_exponents;
  wingbeat_range limb_gaps;
  long long reserved[6];
} wingbeat_statistics;
#endif
