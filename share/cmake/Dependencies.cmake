# The outside libraries, all from the system. share/quickstart lists their packages.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS serialization)
find_package(fmt REQUIRED)
find_package(JPEG REQUIRED)
find_package(OpenCL REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(Poco REQUIRED COMPONENTS Foundation JSON Net Util)
pkg_check_modules(ZeroMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
if(JCL_BUILD_REPLICATED)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI COMPONENTS CXX)
endif()

add_library(jcl_opencl INTERFACE)
target_link_libraries(jcl_opencl INTERFACE OpenCL::OpenCL)
target_compile_definitions(jcl_opencl INTERFACE
    CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120
    CL_HPP_ENABLE_EXCEPTIONS)
