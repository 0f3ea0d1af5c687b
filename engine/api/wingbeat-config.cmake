include("${CMAKE_CURRENT_LIST_DIR}/wingbeat-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cuButterfly-target.cmake")
