add_library(wingbeat_fuzz_targets STATIC file_targets.cpp mutate.cpp rules.cpp seeds.cpp text_targets.cpp)
target_link_libraries(wingbeat_fuzz_targets PUBLIC wingbeat_engine)
target_compile_options(wingbeat_fuzz_targets PRIVATE -O0)
if(TARGET wingbeat_cufft)
  target_sources(wingbeat_fuzz_targets PRIVATE cufft_target.cpp ${PROJECT_SOURCE_DIR}/engine/api/cufft/request.cpp)
  target_link_libraries(wingbeat_fuzz_targets PRIVATE wingbeat_cufft_headers)
  target_compile_definitions(wingbeat_fuzz_targets PUBLIC WINGBEAT_FUZZES_CUFFT)
endif()
target_link_libraries(wingbeat-tests PRIVATE wingbeat_fuzz_targets)

# tools/fuzz builds this with Clang.
add_executable(wingbeat-fuzz EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(wingbeat-fuzz PRIVATE wingbeat_fuzz_targets)
target_link_options(wingbeat-fuzz PRIVATE -fsanitize=fuzzer)
