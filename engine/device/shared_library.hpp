#pragma once

#include <filesystem>
#include <memory>
#include <string>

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

 private:
  void* address_of(const char* symbol) const;

  std::shared_ptr<void> handle_;
  std::string failure_;
};

}  // namespace wingbeat::engine
