#include "engine/device/background.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <iterator>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/common/fresh_after_fork.hpp"
#include "engine/common/log.hpp"
#include "engine/device/compile_queue.hpp"

namespace wingbeat::engine {
namespace {

// A log callback may call exit or fork on a background thread, which must then not wait for itself.
thread_local bool is_background_thread = false;

using Load = std::shared_ptr<BackgroundLoad>;

// A thread that serves one context at a time, since a lull may be long in coming.
struct Loader {
  enum class State { idle, awaiting_lull, loading };

  bool has_taken(const BackgroundLoad& load) const {
    return std::ranges::any_of(taken, [&](const Load& own) { return own.get() == &load; });
  }

  State state = State::idle;  // Also while it is paused.
  std::vector<Load> taken;    // The first is the one that it waits for.
};

class BackgroundThreads {
 public:
  static BackgroundThreads& of_process() { return fresh_after_fork<BackgroundThreads>(); }

  void add(std::weak_ptr<BackgroundCompile> compile) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(compile));
    hire();
  }

  void add(Load load) {
    const std::lock_guard lock(mutex_);
    if (load->is_withdrawn) return;
    loads_.push_back(std::move(load));
    hire();
    changed_.notify_all();
  }

  // This must not wait for a loader during a pause, since the pause at exit never ends.
  void withdraw(BackgroundLoad& load) {
    std::unique_lock lock(mutex_);
    load.is_withdrawn = true;
    std::erase_if(loads_, [&](const Load& queued) { return queued.get() == &load; });
    const auto has_it = [&](const Loader& loader) { return loader.has_taken(load); };
    changed_.wait(lock, [&] { return pauses_ > 0 || is_background_thread || std::ranges::none_of(loaders_, has_it); });
  }

  // Returns once no thread is inside a compiler or a loader. What they were doing waits for `resume`.
  void pause() {
    std::unique_lock lock(mutex_);
    ++pauses_;
    stopper_->cancel();
    changed_.wait(lock,
                  [&] { return threads_ + loaders_in(Loader::State::loading) == (is_background_thread ? 1 : 0); });
    changed_.wait_for(lock, kLongestWaitForLull, [&] { return loaders_in(Loader::State::awaiting_lull) == 0; });
  }

  void resume() {
    const std::lock_guard lock(mutex_);
    if (--pauses_ > 0) return;
    stopper_ = std::make_unique<CompileQueue>(kMostThreads);
    hire();
    changed_.notify_all();
  }

 private:
  static constexpr size_t kMostThreads = 4;
  static constexpr int kNiceness = 10;
  static constexpr std::chrono::milliseconds kLongestWaitForLull{100};

  size_t loaders_in(Loader::State state) const { return std::ranges::count(loaders_, state, &Loader::state); }

  // The first whose context no loader serves.
  std::deque<Load>::iterator next_load() {
    return std::ranges::find_if(loads_, [&](const Load& load) {
      return std::ranges::none_of(loaders_, [&](const Loader& loader) {
        return !loader.taken.empty() && loader.taken[0]->context == load->context;
      });
    });
  }

  void hire_loader() {
    if (next_load() == loads_.end() ||
        std::ranges::any_of(loaders_, [](const Loader& one) { return one.taken.empty(); }))
      return;
    std::list<Loader> fresh(1);
    fresh.back().taken.reserve(1);  // The thread has nobody to throw to.
    std::thread([this, &loader = fresh.back()] { load_for_ever(loader); }).detach();
    loaders_.splice(loaders_.end(), fresh);
  }

  void hire() {
    const size_t wanted = std::min({kMostThreads, (default_jobs() + 1) / 2, threads_ + waiting_.size()});
    // The threads inherit this mask, so that the application's signals go to its own.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (; pauses_ == 0 && threads_ < wanted; ++threads_) std::thread([this] { work(); }).detach();
      hire_loader();
    } catch (const std::exception& error) {
      log(LogLevel::debug, "no further thread compiles in the background: {}", error.what());
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void work() {
    is_background_thread = true;
    setpriority(PRIO_PROCESS, gettid(), kNiceness);
    std::unique_lock lock(mutex_);
    while (pauses_ == 0 && !waiting_.empty()) {
      std::weak_ptr<BackgroundCompile> next = std::move(waiting_.front());
      waiting_.pop_front();
      const TicketScope scope({stopper_.get()});
      lock.unlock();
      const bool has_ended = run(next.lock());
      lock.lock();
      if (!has_ended) waiting_.push_front(std::move(next));
    }
    --threads_;
    changed_.notify_all();
  }

  // The thread stays, since NVIDIA's driver keeps memory for ever for each thread that has loaded a module.
  [[noreturn]] void load_for_ever(Loader& loader) {
    is_background_thread = true;
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return pauses_ == 0 && next_load() != loads_.end(); });
      const auto next = next_load();
      loader.taken.push_back(*next);
      loads_.erase(next);
      loader.state = Loader::State::awaiting_lull;
      hire();
      lock.unlock();
      serve(loader);
      lock.lock();
      loader.state = Loader::State::idle;
      loader.taken.clear();
      changed_.notify_all();
    }
  }

  // Waits out any pause first.
  std::unique_lock<std::mutex> enter(Loader& loader, Loader::State state) {
    std::unique_lock lock(mutex_);
    loader.state = Loader::State::idle;
    changed_.notify_all();
    changed_.wait(lock, [&] { return pauses_ == 0; });
    loader.state = state;
    return lock;
  }

  // One lull serves all that wait for it.
  void load_all(Loader& loader, Device& device) {
    std::unique_lock lock = enter(loader, Loader::State::loading);
    const auto is_alike = [context = loader.taken[0]->context](const Load& load) { return load->context == context; };
    std::ranges::copy_if(loads_, std::back_inserter(loader.taken), is_alike);
    std::erase_if(loads_, is_alike);
    lock.unlock();
    device.visit([&] {
      for (const Load& load : loader.taken) load->loads();
    });
  }

  void serve(Loader& loader) {
    const Load first = loader.taken[0];
    const std::shared_ptr<Device> device = first->device.lock();
    if (!device || first->is_withdrawn) return;
    const auto is_patient = [&] {
      const std::unique_lock lock = enter(loader, Loader::State::awaiting_lull);
      return !first->is_withdrawn;
    };
    try {
      device->in_lull(is_patient, [&] { load_all(loader, *device); });
    } catch (const std::exception& error) {
      log_text(LogLevel::debug, error.what());
    }
  }

  static bool run(const std::shared_ptr<BackgroundCompile>& compile) {
    if (!compile) return true;
    try {
      load_through_cache(compile->store, compile->recipe, [&](const std::string& binary) { compile->binary = binary; });
      compile->is_done = true;
    } catch (const CompileCancelled&) {
      return false;
    } catch (const std::exception& error) {
      log(LogLevel::warning, "{} stays on its starter kernel: {}", compile->source.label, error.what());
    }
    try {
      if (compile->when_ended) compile->when_ended();
    } catch (const std::bad_alloc&) {
      // The plan stays on its starter until its kernels are waited for.
    }
    return true;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Load> loads_;
  std::list<Loader> loaders_;
  std::deque<std::weak_ptr<BackgroundCompile>> waiting_;
  size_t threads_ = 0;
  int pauses_ = 0;
  std::unique_ptr<CompileQueue> stopper_ = std::make_unique<CompileQueue>(kMostThreads);
};

void pause_background() { BackgroundThreads::of_process().pause(); }

// NVRTC registers destructors while it compiles, so they may run before any exit handler of ours. The thread that calls
// exit() destroys its own variables first of all, and that is nearly always the main one.
struct MainThreadsExit {
  MainThreadsExit() = default;
  MainThreadsExit(const MainThreadsExit&) = delete;
  MainThreadsExit& operator=(const MainThreadsExit&) = delete;
  ~MainThreadsExit() {
    if (gettid() == getpid()) pause_background();
  }
};

bool watch_for_exit() {
  thread_local const MainThreadsExit watch;
  return true;
}

const bool kLoaderIsWatched = watch_for_exit();

}  // namespace

void compile_in_background(const std::shared_ptr<BackgroundCompile>& compile) {
  BackgroundThreads& threads = BackgroundThreads::of_process();
  // A child would inherit the compiler's locks, but not the threads that hold them.
  [[maybe_unused]] static const bool registered =
      pthread_atfork(
          pause_background, [] { BackgroundThreads::of_process().resume(); }, nullptr) == 0 &&
      std::atexit(pause_background) == 0;
  watch_for_exit();
  threads.add(compile);
}

BackgroundLoad::BackgroundLoad(const std::shared_ptr<Device>& its_device, std::function<void()> its_loads)
    : device(its_device), context(its_device->memory_id()), loads(std::move(its_loads)) {
  BackgroundThreads::of_process();  // Withdrawing must not be what runs out of memory.
}

void load_in_background(std::shared_ptr<BackgroundLoad> load) { BackgroundThreads::of_process().add(std::move(load)); }

void withdraw(BackgroundLoad& load) { BackgroundThreads::of_process().withdraw(load); }

}  // namespace wingbeat::engine
