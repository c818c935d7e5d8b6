# Read by find_package(jcl). Gives jcl::jcl, jcl::data and jcl::snucl, whose dependencies are all private, and jcl_offload().

include("${CMAKE_CURRENT_LIST_DIR}/jclTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/jclCompilerTargets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/JclOffload.cmake")
