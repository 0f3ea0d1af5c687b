#include "engine/device/cuda/kept_locale.hpp"

#include <mutex>
#include <string>
#include <string_view>

#include "engine/device/fresh_after_fork.hpp"

namespace wingbeat::engine {
namespace {

// Compiles overlap, so the first to start reads the process's locale, and the last to end restores it.
struct Compiles {
  std::mutex mutex;
  int running = 0;
  std::string numeric_locale;
};

std::string_view numeric_locale() { return std::setlocale(LC_NUMERIC, nullptr); }

}  // namespace

KeptLocale::KeptLocale() {
  auto& all = fresh_after_fork<Compiles>();
  const std::lock_guard lock(all.mutex);
  if (all.running == 0) all.numeric_locale = numeric_locale();
  ++all.running;
}

KeptLocale::~KeptLocale() {
  uselocale(of_thread_);
  auto& all = fresh_after_fork<Compiles>();
  const std::lock_guard lock(all.mutex);
  if (--all.running == 0 && all.numeric_locale != "C" && numeric_locale() == "C")
    std::setlocale(LC_NUMERIC, all.numeric_locale.c_str());
}

}  // namespace wingbeat::engine
