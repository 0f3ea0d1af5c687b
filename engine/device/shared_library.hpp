#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace wingbeat::engine {

// A library opened at run time, and closed with its last copy.
class SharedLibrary {
 public:
  // `name` is a path, or a name for the loader to look up. Test the result, and ask `failure` why it is false.
  explicit SharedLibrary(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  const std::string& failure() const { return failure_; }

  // The file that the loader chose.
  std::filesystem::path path() const;

  // Null if there is no such symbol.
  template <class Pointer>
  Pointer find(const char* symbol) const {
    return reinterpret_cast<Pointer>(address_of(symbol));
  }

  // `otherwise` ends the error's message, and says what the library should have been.
  template <class Function>
  Function* require(const char* symbol, std::string_view otherwise) const {
    if (auto* const function = find<Function*>(symbol)) return function;
    fail_for_want_of(symbol, otherwise);
  }

 private:
  [[noreturn]] void fail_for_want_of(const char* symbol, std::string_view otherwise) const;
  void* address_of(const char* symbol) const;

  std::shared_ptr<void> handle_;
  std::string failure_;
};

// What `open` returned the first time that it did not throw, kept until the process ends. A plain static would do, but
// under ThreadSanitizer the threads that wait for one are never woken if its initialiser throws.
template <class Open>
const auto& opened_once(const Open& open) {
  static std::atomic<decltype(open())> opened = nullptr;
  if (opened == nullptr) {
    static std::mutex opening;
    const std::lock_guard lock(opening);
    if (opened == nullptr) opened = open();
  }
  return *opened;
}

}  // namespace wingbeat::engine
