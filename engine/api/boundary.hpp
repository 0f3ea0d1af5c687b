// What every function of the C ABI does at its edge: check pointers, and turn exceptions into a status and a message.
#pragma once

#include <memory>
#include <string_view>

#include "engine/common/error.hpp"
#include "wingbeat/wingbeat.h"

namespace wingbeat::engine::api {

// Call it only while an exception is being handled.
wingbeat_status report_current_exception() noexcept;

template <class Body>
wingbeat_status guarded(const Body& body) noexcept {
  try {
    body();
    return WINGBEAT_SUCCESS;
  } catch (...) {
    return report_current_exception();
  }
}

template <class Pointee>
Pointee* required(Pointee* pointer, std::string_view name) {
  if (pointer == nullptr) reject("the argument '{}' is NULL: pass a valid pointer", name);
  return pointer;
}

// `make` returns a unique_ptr. The caller's handle is NULL unless it succeeds.
template <class Handle, class Make>
wingbeat_status create(Handle** handle, std::string_view name, const Make& make) noexcept {
  return guarded([&] {
    *required(handle, name) = nullptr;
    *handle = make().release();
  });
}

}  // namespace wingbeat::engine::api
