// The part of CUDA's built-in library that load and store code can count on. NVRTC has it already; the emulator's
// compiler gets it here, from the C library.
#pragma once

#include "codelets/hardware.hpp"

// NOLINTBEGIN: the names are C's.
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef INFINITY
#define INFINITY __uint_as_float(0x7f800000U)
#endif
#ifndef NAN
#define NAN __uint_as_float(0x7fffffffU)
#endif
// NOLINTEND

#ifndef __CUDACC__
// NOLINTBEGIN: the names are CUDA's.
#define __device__
#define __constant__
#define __host__
#define __forceinline__ inline
#define __noinline__

#define WB_ONE_ARGUMENT(name)      \
  extern "C" double name(double);  \
  extern "C" float name##f(float); \
  inline float name(float x) { return name##f(x); }
#define WB_TWO_ARGUMENTS(name)            \
  extern "C" double name(double, double); \
  extern "C" float name##f(float, float); \
  inline float name(float x, float y) { return name##f(x, y); }
// clang-format off
WB_ONE_ARGUMENT(sqrt) WB_ONE_ARGUMENT(cbrt) WB_ONE_ARGUMENT(exp) WB_ONE_ARGUMENT(exp2) WB_ONE_ARGUMENT(exp10)
WB_ONE_ARGUMENT(expm1) WB_ONE_ARGUMENT(log) WB_ONE_ARGUMENT(log2) WB_ONE_ARGUMENT(log10) WB_ONE_ARGUMENT(log1p)
WB_ONE_ARGUMENT(sin) WB_ONE_ARGUMENT(cos) WB_ONE_ARGUMENT(tan) WB_ONE_ARGUMENT(asin) WB_ONE_ARGUMENT(acos)
WB_ONE_ARGUMENT(atan) WB_ONE_ARGUMENT(sinh) WB_ONE_ARGUMENT(cosh) WB_ONE_ARGUMENT(tanh) WB_ONE_ARGUMENT(erf)
WB_ONE_ARGUMENT(erfc) WB_ONE_ARGUMENT(fabs) WB_ONE_ARGUMENT(floor) WB_ONE_ARGUMENT(ceil) WB_ONE_ARGUMENT(trunc)
WB_ONE_ARGUMENT(round) WB_ONE_ARGUMENT(rint)
WB_TWO_ARGUMENTS(pow) WB_TWO_ARGUMENTS(atan2) WB_TWO_ARGUMENTS(hypot) WB_TWO_ARGUMENTS(fmod) WB_TWO_ARGUMENTS(fmin)
WB_TWO_ARGUMENTS(fmax) WB_TWO_ARGUMENTS(copysign)
#undef WB_ONE_ARGUMENT
#undef WB_TWO_ARGUMENTS

extern "C" {
double ldexp(double, int);
float ldexpf(float, int);
double frexp(double, int*);
float frexpf(float, int*);
void sincos(double, double*, double*);
void sincosf(float, float*, float*);
long lrint(double);
long lrintf(float);
float fmaf(float, float, float);
int printf(const char*, ...);
}
// clang-format on

#define __expf expf
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __powf powf
#define __ldg(address) (*(address))

inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double sinpi(double x) { return sin(3.141592653589793 * fmod(x, 2.0)); }
inline double cospi(double x) { return cos(3.141592653589793 * fmod(x, 2.0)); }
inline float sinpif(float x) { return static_cast<float>(sinpi(x)); }
inline float cospif(float x) { return static_cast<float>(cospi(x)); }
inline bool isnan(double x) { return __builtin_isnan(x) != 0; }
inline bool isinf(double x) { return __builtin_isinf(x) != 0; }
inline bool isfinite(double x) { return __builtin_isfinite(x) != 0; }
inline int __float_as_int(float x) { return wb::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return wb::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return wb::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return wb::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return wb::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return wb::bit_cast<double>(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }

template <class T, class = decltype(-T{} < 0)>
T abs(T x) {
  return x < 0 ? -x : x + 0;
}
template <class A, class B>
auto min(A a, B b) {
  return b < a || a != a ? b : a;
}
template <class A, class B>
auto max(A a, B b) {
  return a < b || a != a ? b : a;
}

// The emulator's threads take turns, so nothing comes between the read and the write.
template <class T, class Amount>
T atomicAdd(T* address, Amount amount) {
  const T old = *address;
  *address += amount;
  return old;
}
// NOLINTEND
#endif
