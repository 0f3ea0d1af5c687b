# The cuButterfly API's translation to text, which tests and benchmarks also use to find legal configurations.
add_library(wingbeat_translation STATIC cuntt/butterfly_design.cpp cuntt/design.cpp cuntt/ntt_design.cpp
                                        cuntt/problems.cpp)
target_include_directories(wingbeat_translation PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(wingbeat_translation PUBLIC wingbeat_engine)

add_library(wingbeat SHARED boundary.cpp code_bindings.cpp deployment.cpp execution.cpp library.cpp plans.cpp
                            problems.cpp tuning.cpp
                            cuntt/cufft.cpp cuntt/executor.cpp cuntt/names.cpp cuntt/plans.cpp cuntt/references.cpp)
add_library(wingbeat::wingbeat ALIAS wingbeat)
target_include_directories(wingbeat PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(wingbeat PRIVATE wingbeat_translation wingbeat_cuda_headers)
target_link_options(wingbeat PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                     LINKER:--no-undefined)
set_target_properties(wingbeat PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                          LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

math(EXPR version_number "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(wingbeat PRIVATE WINGBEAT_PROJECT_VERSION=${version_number}
                                            WINGBEAT_PROJECT_VERSION_TEXT="${PROJECT_VERSION}")

set(cubutterfly_scope GLOBAL)
include(cuButterfly-target.cmake)

include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/wingbeat)
write_basic_package_version_file(wingbeat-config-version.cmake COMPATIBILITY SameMajorVersion)
# The version of cuButterfly whose API this is.
write_basic_package_version_file(cuButterflyConfigVersion.cmake VERSION 0.6.0 COMPATIBILITY SameMajorVersion)
install(TARGETS wingbeat EXPORT wingbeat)
install(EXPORT wingbeat NAMESPACE wingbeat:: FILE wingbeat-targets.cmake DESTINATION ${package_directory})
install(FILES wingbeat-config.cmake cuButterfly-target.cmake ${CMAKE_CURRENT_BINARY_DIR}/wingbeat-config-version.cmake
        DESTINATION ${package_directory})
install(FILES cuButterflyConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/cuButterflyConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cuButterfly)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
