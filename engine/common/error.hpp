// The one exception that the engine throws. The C ABI turns it into a status and a message.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace wingbeat::engine {

enum class Fault {
  bad_request,    // The problem, the mapping or an argument is wrong.
  unavailable,    // No driver, GPU, NVRTC or host compiler, or one that is too old.
  out_of_memory,  // On the host or the device.
  compilation,    // A compiler rejected emitted source.
  device,         // The driver reported an error, or the emulator caught a kernel misbehaving.
  internal,
};

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

template <class... Arguments>
[[noreturn]] void fail(Fault fault, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(fault, fmt::format(message, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  fail(Fault::bad_request, message, std::forward<Arguments>(arguments)...);
}

// Calls `work`, and returns the reason if that is rejected. Any other failure passes through.
template <class Work>
std::optional<std::string> rejection_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;
    return error.what();
  }
}

}  // namespace wingbeat::engine
