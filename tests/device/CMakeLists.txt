# It is named libcuda.so.1, so it stays out of lib/, where the other programs would find it.
add_library(wingbeat_fake_driver SHARED fake_driver.cpp)
target_include_directories(wingbeat_fake_driver PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(wingbeat_fake_driver PUBLIC wingbeat_cuda_headers)
set_target_properties(wingbeat_fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)

add_executable(wingbeat-driver-tests driver_cases.cpp)
target_link_libraries(wingbeat-driver-tests PRIVATE wingbeat_engine wingbeat_fake_driver wingbeat_test_main)
target_compile_options(wingbeat-driver-tests PRIVATE -O0)
# RPATH rather than RUNPATH, so that a real driver on LD_LIBRARY_PATH does not come first.
target_link_options(wingbeat-driver-tests PRIVATE LINKER:--disable-new-dtags)
add_test(NAME driver COMMAND wingbeat-driver-tests)

# It destroys and resets contexts, which no other test in the process would survive.
add_executable(wingbeat-context-tests context_cases.cpp)
target_link_libraries(wingbeat-context-tests PRIVATE wingbeat wingbeat_support wingbeat_test_main wingbeat_cuda_headers)
target_compile_options(wingbeat-context-tests PRIVATE -O0)
add_test(NAME contexts COMMAND wingbeat-context-tests)
set_tests_properties(contexts PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 \\| +0 passed")

# A process opens one NVRTC, so this case runs apart from the rest.
add_library(wingbeat_careless_nvrtc MODULE careless_nvrtc.cpp)
target_link_libraries(wingbeat_careless_nvrtc PRIVATE wingbeat_cuda_headers)
add_dependencies(wingbeat-driver-tests wingbeat_careless_nvrtc)
add_test(NAME old-nvrtc COMMAND wingbeat-driver-tests --no-skip --test-case=*locale*)
set_tests_properties(old-nvrtc PROPERTIES ENVIRONMENT WINGBEAT_NVRTC=$<TARGET_FILE:wingbeat_careless_nvrtc>)
