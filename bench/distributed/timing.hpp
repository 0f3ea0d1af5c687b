#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace wingbeat::bench {

// By the host's clock, so `work` waits for its own end.
inline double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Of `runs` times, after three warm-ups.
inline double median_of_runs(int runs, const std::function<double()>& time) {
  constexpr int kWarmUps = 3;
  std::vector<double> seconds(kWarmUps + runs);
  std::generate(seconds.begin(), seconds.end(), time);
  std::sort(seconds.begin() + kWarmUps, seconds.end());
  return seconds[kWarmUps + runs / 2];
}

}  // namespace wingbeat::bench
