cmake_minimum_required(VERSION 3.25)
project(jcl VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "The OpenCL devices of many unequal machines, working as one")

option(JCL_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(JCL_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(JCL_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(share/cmake/BuildSettings.cmake)
include(share/cmake/Dependencies.cmake)

add_subdirectory(transport)
add_subdirectory(kernels)
add_subdirectory(jcl)
if(JCL_BUILD_SAMPLES)
    add_subdirectory(samples)
endif()
if(JCL_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

include(share/cmake/Install.cmake)
