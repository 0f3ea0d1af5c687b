# What a wheel's build does before the rest: it names all that is missing at once, and finds CUDA's headers among the
# wheels that pip has installed for the build.
set(missing "")
foreach(need fmt:libfmt-dev nlohmann_json:nlohmann-json3-dev CLI11:libcli11-dev)
  string(REPLACE ":" ";" need ${need})
  list(GET need 0 name)
  list(GET need 1 debian_name)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    string(APPEND missing " ${debian_name}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "Building Wingbeat needs the headers of fmt, nlohmann-json and CLI11. On Debian or Ubuntu:\n"
                      "  apt install${missing}\n" "With conda:\n  conda install -c conda-forge fmt nlohmann_json cli11\n"
                      "Elsewhere, install them and add their prefix to CMAKE_PREFIX_PATH.")
endif()

# The wheel must run where fmt is not installed.
set(wingbeat_fmt fmt::fmt-header-only)

if(NOT WINGBEAT_CUDA_ROOT)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia; print(';'.join(nvidia.__path__), end='')"
                  OUTPUT_VARIABLE CUDAToolkit_ROOT ERROR_QUIET)
endif()
