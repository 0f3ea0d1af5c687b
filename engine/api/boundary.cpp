#include "engine/api/boundary.hpp"

#include <new>
#include <system_error>

namespace wingbeat::engine::api {
namespace {

wingbeat_status status_of(Fault fault) {
  constexpr wingbeat_status kStatuses[] = {WINGBEAT_BAD_REQUEST,       WINGBEAT_UNAVAILABLE,  WINGBEAT_OUT_OF_MEMORY,
                                           WINGBEAT_COMPILATION_ERROR, WINGBEAT_DEVICE_ERROR, WINGBEAT_INTERNAL_ERROR};
  static_assert(std::size(kStatuses) == static_cast<size_t>(Fault::internal) + 1);
  return kStatuses[static_cast<size_t>(fault)];
}

wingbeat_status report(wingbeat_status status, const char* message) noexcept {
  wingbeat_set_last_error(message);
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
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again || error.code() == std::errc::not_enough_memory)
      return report(WINGBEAT_OUT_OF_MEMORY, "out of host memory or threads: free some, or use fewer jobs");
    return report(WINGBEAT_INTERNAL_ERROR, error.what());
  } catch (const std::exception& error) {
    return report(WINGBEAT_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(WINGBEAT_INTERNAL_ERROR, "an exception of unknown type, perhaps from a callback");
  }
}

}  // namespace wingbeat::engine::api
