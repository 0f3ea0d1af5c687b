add_library(wingbeat_fault_jobs OBJECT jobs.cpp)
target_link_libraries(wingbeat_fault_jobs PUBLIC wingbeat wingbeat_engine)

# It replaces operator new and dlopen, for the library too.
add_executable(wingbeat-fault-tests host.cpp shortages.cpp)
target_link_libraries(wingbeat-fault-tests PRIVATE wingbeat_fault_jobs wingbeat_fake_driver wingbeat_test_main)
# RPATH rather than RUNPATH, so that a real driver on LD_LIBRARY_PATH does not come first.
target_link_options(wingbeat-fault-tests PRIVATE LINKER:--disable-new-dtags)
add_test(NAME faults COMMAND wingbeat-fault-tests)

add_executable(wingbeat-full-card full_card.cpp)
target_link_libraries(wingbeat-full-card PRIVATE wingbeat_fault_jobs wingbeat_cuda_headers)
add_test(NAME full-card COMMAND wingbeat-full-card)
set_tests_properties(full-card PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77)

add_executable(wingbeat-lost-signal lost_signal.cpp)
target_link_libraries(wingbeat-lost-signal PRIVATE wingbeat_support)
add_test(NAME lost-signal COMMAND wingbeat-lost-signal)
set_tests_properties(lost-signal PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

set_property(TARGET wingbeat_fault_jobs wingbeat-lost-signal wingbeat-fault-tests wingbeat-full-card APPEND PROPERTY COMPILE_OPTIONS -O0)
