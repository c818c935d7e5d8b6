# An outside project with no build type. It fetches JCL from JCL_URL, or else finds an installed one.

cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(JCL_URL)
    include(FetchContent)
    FetchContent_Declare(jcl GIT_REPOSITORY ${JCL_URL} GIT_TAG main)
    FetchContent_MakeAvailable(jcl)
else()
    find_package(jcl 0.1 REQUIRED)
endif()

if(CMAKE_BUILD_TYPE)
    message(FATAL_ERROR "JCL set the build type to ${CMAKE_BUILD_TYPE}")
endif()

add_executable(consumer ${SAXPY}/Saxpy.cpp)
target_compile_definitions(consumer PRIVATE KERNEL_FILE="${SAXPY}/saxpy.cl")
target_link_libraries(consumer PRIVATE jcl::jcl)
