# The Debian packages that `cpack` makes. A worker needs only the first.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The JCL project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_COMPONENTS_ALL runtime system development)
set(base "jcl (= ${PROJECT_VERSION})")

set(CPACK_COMPONENT_RUNTIME_GROUP jcl)
set(CPACK_COMPONENT_SYSTEM_GROUP jcl)
set(CPACK_DEBIAN_JCL_PACKAGE_NAME jcl)
set(CPACK_DEBIAN_JCL_DESCRIPTION "The libraries, the OpenCL driver, the worker and the jcl command.")
set(CPACK_DEBIAN_JCL_PACKAGE_DEPENDS "cpp, passwd, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_JCL_PACKAGE_SUGGESTS "jcl-compiler, jcl-mpi, openssh-client")
set(CPACK_DEBIAN_JCL_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_JCL_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/share/package/)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libjcl-dev)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The headers, and the files for CMake and pkg-config.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "${base}, libboost-serialization-dev, ocl-icd-opencl-dev")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS "g++, pkg-config")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS "cmake, libeigen3-dev, libfmt-dev") # for the samples

if(TARGET jclc)
    list(APPEND CPACK_COMPONENTS_ALL compiler)
endif()
set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME jcl-compiler)
set(CPACK_DEBIAN_COMPILER_DESCRIPTION "jclc, which compiles C for a grid and finds how kernels can be split.")
set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS "libjcl-dev (= ${PROJECT_VERSION}), clang-15, gcc")

if(TARGET jcl_ranks)
    list(APPEND CPACK_COMPONENTS_ALL mpi)
endif()
set(CPACK_DEBIAN_MPI_PACKAGE_NAME jcl-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "What jcl launch needs for --mpi and --replicated.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "${base}, openmpi-bin")

include(CPack)
