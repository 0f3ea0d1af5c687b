# The library has no public dependency to find first.
include("${CMAKE_CURRENT_LIST_DIR}/wingbeat-targets.cmake")
