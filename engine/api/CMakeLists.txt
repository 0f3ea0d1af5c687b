# The cuButterfly API's translation to text, which tests and benchmarks also use to find legal configurations.
add_library(wingbeat_translation STATIC cuntt/butterfly_design.cpp cuntt/design.cpp cuntt/ntt_design.cpp
                                        cuntt/problems.cpp)
target_include_directories(wingbeat_translation PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(wingbeat_translation PUBLIC wingbeat_engine)

add_library(wingbeat SHARED boundary.cpp code_bindings.cpp deployment.cpp execution.cpp library.cpp plans.cpp
                            problems.cpp tuning.cpp
                            cuntt/cufft.cpp cuntt/executor.cpp cuntt/names.cpp cuntt/own_workspace.cpp
                            cuntt/plans.cpp cuntt/queries.cpp cuntt/references.cpp)
add_library(wingbeat::wingbeat ALIAS wingbeat)
target_include_directories(wingbeat PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(wingbeat PRIVATE wingbeat_translation wingbeat_cuda_headers)
wingbeat_shared_library(wingbeat)

math(EXPR version_number "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(wingbeat PRIVATE WINGBEAT_PROJECT_VERSION=${version_number}
                                            WINGBEAT_PROJECT_VERSION_TEXT="${PROJECT_VERSION}")

if(WINGBEAT_CUBUTTERFLY_TARGET)
  set(cubutterfly_scope GLOBAL)
  include(cuButterfly-target.cmake)
endif()
