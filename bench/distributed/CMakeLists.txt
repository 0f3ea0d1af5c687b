if(NOT TARGET wingbeat_distributed OR NOT TARGET wingbeat_cli)
  return()
endif()

add_executable(wingbeat-distributed-bench exchanges.cpp)
target_link_libraries(wingbeat-distributed-bench PRIVATE wingbeat::distributed wingbeat_cli wingbeat_engine)
target_compile_options(wingbeat-distributed-bench PRIVATE -O1)

add_executable(wingbeat-scaling scaling.cpp model.cpp ../csv.cpp)
target_link_libraries(wingbeat-scaling PRIVATE wingbeat_distributed_core wingbeat_cli)
target_compile_options(wingbeat-scaling PRIVATE -O0)

if(WINGBEAT_BUILD_TESTS)
  add_test(NAME distributed-projection COMMAND wingbeat-scaling project ${CMAKE_CURRENT_SOURCE_DIR}/h100.csv)
  set_tests_properties(distributed-projection PROPERTIES PASS_REGULAR_EXPRESSION "PROJECTION.*\\| 4096 \\|[^\n]*\\| 32 \\|")
endif()
