#include "engine/api/boundary.hpp"

#include <array>
#include <new>
#include <string>

namespace wingbeat::engine::api {
namespace {

thread_local std::string last_message;

wingbeat_status status_of(Fault fault) {
  switch (fault) {
    case Fault::bad_request:
      return WINGBEAT_BAD_REQUEST;
    case Fault::unavailable:
      return WINGBEAT_UNAVAILABLE;
    case Fault::out_of_memory:
      return WINGBEAT_OUT_OF_MEMORY;
    case Fault::compilation:
      return WINGBEAT_COMPILATION_ERROR;
    case Fault::device:
      return WINGBEAT_DEVICE_ERROR;
    default:
      return WINGBEAT_INTERNAL_ERROR;
  }
}

wingbeat_status report(wingbeat_status status, const char* message) noexcept {
  try {
    last_message = message;
  } catch (const std::bad_alloc&) {
    last_message.clear();
  }
  return status;
}

}  // namespace

wingbeat_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc&) {
    return report(WINGBEAT_OUT_OF_MEMORY, "out of host memory: free some, or use a smaller problem");
  } catch (const std::exception& error) {
    return report(WINGBEAT_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(WINGBEAT_INTERNAL_ERROR, "an exception of unknown type, perhaps from a callback");
  }
}

}  // namespace wingbeat::engine::api

const char* wingbeat_last_error() { return wingbeat::engine::api::last_message.c_str(); }

const char* wingbeat_status_name(wingbeat_status status) {
  constexpr std::array kNames{"success",           "bad request",  "unavailable",   "out of memory",
                              "compilation error", "device error", "internal error"};
  return status >= 0 && status < std::ssize(kNames) ? kNames[status] : "unknown status";
}
