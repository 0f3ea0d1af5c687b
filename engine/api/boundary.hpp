// What every function of the C ABI does at its edge: check pointers, and turn exceptions into a status and a message.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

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

// The answers to a handle's queries. They are worked out once, so that callers can keep pointers into them.
using List = std::vector<int64_t>;
// Without such an alternative, libstdc++ 12 takes the variant never to be empty, and so destroys a value that is not
// there when a copy runs out of memory.
struct NeverHeld {
  std::string unused;
};
using Attribute = std::variant<int64_t, double, std::string, List, NeverHeld>;
using Attributes = std::map<int32_t, Attribute>;

template <class Value>
const Value& value_of(const Attributes& attributes, int32_t key) {
  const auto found = attributes.find(key);
  if (found == attributes.end()) {
    reject("attribute {} is not one that this function knows in Wingbeat {}: see wingbeat.h", key,
           wingbeat_version_text());
  }
  const Value* value = std::get_if<Value>(&found->second);
  if (value == nullptr) {
    constexpr const char* kGetters[] = {"integer", "real", "text", "list"};
    reject("attribute {} is of another kind: read it with the _get_{} function", key, kGetters[found->second.index()]);
  }
  return *value;
}

template <class Number>
void read(const Attributes& attributes, int32_t key, Number* value) {
  *required(value, "value") = value_of<Number>(attributes, key);
}

inline void read(const Attributes& attributes, int32_t key, const char** text) {
  *required(text, "text") = value_of<std::string>(attributes, key).c_str();
}

inline void read(const Attributes& attributes, int32_t key, const int64_t** values, size_t* count) {
  const List& list = value_of<List>(attributes, key);
  *required(count, "count") = list.size();
  *required(values, "values") = list.data();
}

}  // namespace wingbeat::engine::api
