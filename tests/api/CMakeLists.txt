target_link_libraries(wingbeat-tests PRIVATE wingbeat::wingbeat)

# Built here as well as from an installation, so that it can run where there is no compiler.
add_executable(wingbeat-fork-test outside/from_c.c)
target_link_libraries(wingbeat-fork-test PRIVATE wingbeat::wingbeat)
add_test(NAME api-fork COMMAND wingbeat-fork-test)

add_test(NAME api-linkage
         COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:wingbeat> -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF}
                 -DHEADER=${PROJECT_SOURCE_DIR}/include/wingbeat/wingbeat.h -P ${CMAKE_CURRENT_SOURCE_DIR}/linkage.cmake)
find_package(CUDAToolkit QUIET)
add_test(NAME api-install
         COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch
                 -DGENERATOR=${CMAKE_GENERATOR} -DWITH_COMMAND=${WINGBEAT_BUILD_TOOLS} -DWITH_TOOLKIT=${CUDAToolkit_FOUND}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/install.cmake)
