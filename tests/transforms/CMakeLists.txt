add_library(wingbeat_cases STATIC cluster_case.cpp extension_case.cpp job_case.cpp ntt_cases.cpp random_case.cpp real_case.cpp sparse_check.cpp)
target_link_libraries(wingbeat_cases PUBLIC wingbeat_support)
target_link_libraries(wingbeat-tests PRIVATE wingbeat_cases wingbeat_cuda_headers)

find_package(CLI11 REQUIRED)
add_executable(wingbeat-sweep sweep.cpp)
target_link_libraries(wingbeat-sweep PRIVATE wingbeat_cases CLI11::CLI11)
target_compile_options(wingbeat-sweep PRIVATE -O1)
set_source_files_properties(sweep.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_test(NAME pass-kinds COMMAND wingbeat-sweep --device emulator --starters list ${CMAKE_CURRENT_SOURCE_DIR}/pass-kinds.txt)

# Without a GPU, the suite leaves these out for their time.
add_test(NAME extensions COMMAND wingbeat-sweep --starters extensions)
add_test(NAME jobs COMMAND wingbeat-sweep --starters jobs)
add_test(NAME circle-sizes COMMAND wingbeat-tests --no-skip "--test-case=circle gives those sums at every size")
set_tests_properties(extensions jobs circle-sizes PROPERTIES LABELS release)
