#pragma once

#include <clocale>

namespace wingbeat::engine {

// Undoes what NVRTC before 12.6.2 does while it compiles: it leaves the thread in the locale C, and 12.0 also sets the
// whole process's LC_NUMERIC to that.
class KeptLocale {
 public:
  KeptLocale();
  KeptLocale(const KeptLocale&) = delete;
  KeptLocale& operator=(const KeptLocale&) = delete;
  ~KeptLocale();

 private:
  locale_t of_thread_ = uselocale(nullptr);
};

}  // namespace wingbeat::engine
