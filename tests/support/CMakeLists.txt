# The reference and the checker, shared by the tests and the benchmark.
add_library(wingbeat_support STATIC accuracy.cpp butterfly_reference.cpp checker.cpp circle_reference.cpp convolution_reference.cpp
                                    devices.cpp job_reference.cpp layout.cpp
                                    modular.cpp ntt_reference.cpp reference.cpp residues.cpp scalars.cpp)
target_link_libraries(wingbeat_support PUBLIC wingbeat_engine)

find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
target_include_directories(wingbeat_support SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
# Archives come first, so that the programs also run on a machine without FFTW.
foreach(library fftw3_threads fftw3l_threads fftw3 fftw3l)
  find_library(FFTW_${library} NAMES lib${library}.a ${library} REQUIRED)
  target_link_libraries(wingbeat_support PRIVATE ${FFTW_${library}})
endforeach()

# Unrolled, the limb loops take much less of the time that long u256 references need.
set_source_files_properties(modular.cpp PROPERTIES COMPILE_OPTIONS -O3)
