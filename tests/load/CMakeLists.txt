# The library under load. It is a process of its own, since it starts from a cold cache and watches its own memory.
if(WINGBEAT_BUILD_BENCH)
  add_executable(wingbeat-load churn.cpp crowd.cpp huge.cpp job.cpp separable.cpp)
  target_link_libraries(wingbeat-load PRIVATE wingbeat::wingbeat wingbeat_bench_core wingbeat_cuda_headers
                                              wingbeat_test_main)
  target_compile_definitions(wingbeat-load PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  set_target_properties(wingbeat-load PROPERTIES UNITY_BUILD ON)
  add_test(NAME load-program COMMAND wingbeat-load)
  set_tests_properties(load-program PROPERTIES RUN_SERIAL ON TIMEOUT 900)
else()
  wingbeat_skip_test(load-program WINGBEAT_BUILD_BENCH)
endif()

# Only tests/load/thread-sanitizer builds this.
add_executable(wingbeat-threads EXCLUDE_FROM_ALL threads.cpp)
target_link_libraries(wingbeat-threads PRIVATE wingbeat::wingbeat Threads::Threads)
target_compile_options(wingbeat-threads PRIVATE -O0)

# The emulator's fibres take turns on one thread, so there is no race among them to find. But they leave calls that never
# return, which would overflow the sanitizer's record of that thread's stack. Their accesses are still checked.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  set(emulator ${PROJECT_SOURCE_DIR}/engine/device/emulator)
  set(for_gcc "$<$<CXX_COMPILER_ID:GNU>:--param=tsan-instrument-func-entry-exit=0>")
  set(for_clang "$<$<CXX_COMPILER_ID:Clang>:-fno-sanitize-thread-func-entry-exit>")
  set_source_files_properties(${emulator}/block.cpp ${emulator}/fibre.cpp TARGET_DIRECTORY wingbeat_engine
                              PROPERTIES COMPILE_OPTIONS "${for_gcc};${for_clang}")
endif()
