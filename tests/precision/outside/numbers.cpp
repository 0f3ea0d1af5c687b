// One function with its typedef swapped, as a user would. Under nvcc it also runs on a GPU, if there is one.
#include <cstdio>
#include <cstring>

#include "wingbeat/instrumented.hpp"

namespace {

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
__device__ wingbeat_statistics seen_on_device = wingbeat::empty_statistics();
#else
#define ANYWHERE
#endif

wingbeat_statistics seen_on_host = wingbeat::empty_statistics();

struct Seen {
  static ANYWHERE wingbeat_statistics& record() {
#ifdef __CUDA_ARCH__
    return seen_on_device;
#else
    return seen_on_host;
#endif
  }
};

// Zero, but for rounding errors.
template <class Real>
ANYWHERE double residual(double seed) {
  constexpr wingbeat::F32x2 kSeven = 7.0;
  const Real x = fmin(Real(seed) / int(kSeven), Real(std::numeric_limits<Real>::max()));
  Real root = sqrt(x);
  root *= root;
  const Real error = fma(root + 1, Real(7), Real(-7)) - seed;
  return double(error < 0 ? -error : error);
}

struct Residuals {
  double of[6];
};

ANYWHERE Residuals residuals(double seed) {
  using namespace wingbeat;
  return {{residual<F32x2>(seed), residual<F64x2>(seed), residual<DoubleWord<double, Accuracy::low>>(seed),
           residual<DoubleWord<double, Accuracy::high>>(seed), residual<Emulated<11, 30>>(seed),
           residual<Instrumented<F64x2, Seen>>(seed)}};
}

constexpr int kSeeds = 200;

#ifdef __CUDACC__
__global__ void on_device(Residuals* all) { all[threadIdx.x] = residuals(1 + threadIdx.x / 128.0); }

bool device_agrees(const Residuals* expected) {
  Residuals* all = nullptr;
  if (cudaMallocManaged(&all, kSeeds * sizeof(Residuals)) != cudaSuccess)
    return std::puts("no GPU: compiled only") >= 0;
  on_device<<<1, kSeeds>>>(all);
  wingbeat_statistics seen{};
  if (cudaMemcpyFromSymbol(&seen, seen_on_device, sizeof seen) != cudaSuccess) return false;
  return std::memcmp(all, expected, kSeeds * sizeof(Residuals)) == 0 &&
         std::memcmp(&seen, &seen_on_host, sizeof seen) == 0;
}
#else
bool device_agrees(const Residuals* /*expected*/) { return true; }
#endif

}  // namespace

int main() {
  constexpr Residuals kBounds{{2e-13, 1e-30, 1e-30, 1e-30, 3e-8, 1e-30}};
  Residuals all[kSeeds];
  bool emulation_rounds = false;
  for (int i = 0; i < kSeeds; ++i) {
    all[i] = residuals(1 + i / 128.0);
    emulation_rounds |= all[i].of[4] > 1e-10;
    for (int type = 0; type < 6; ++type) {
      if (all[i].of[type] <= kBounds.of[type]) continue;
      std::printf("type %d has the error %g at seed %d\n", type, all[i].of[type], i);
      return 1;
    }
  }
  const bool passed = emulation_rounds && seen_on_host.square_roots == kSeeds && device_agrees(all);
  std::puts(passed ? "passed" : "failed");
  return passed ? 0 : 1;
}
