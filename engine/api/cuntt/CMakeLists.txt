# The cuButterfly API, as a layer over the engine. Nothing else in the library depends on it.

# Its translation to problem and mapping text, which tests and benchmarks also use to find legal configurations.
add_library(wingbeat_translation STATIC butterfly_design.cpp design.cpp ntt_design.cpp problems.cpp)
target_include_directories(wingbeat_translation PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(wingbeat_translation PUBLIC wingbeat_engine)

target_sources(wingbeat PRIVATE cufft.cpp executor.cpp names.cpp plans.cpp queries.cpp references.cpp)
target_link_libraries(wingbeat PRIVATE wingbeat_translation)

if(WINGBEAT_CUBUTTERFLY_TARGET)
  set(cubutterfly_scope GLOBAL)
  include(cuButterfly-target.cmake)
endif()
