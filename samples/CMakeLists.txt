# The samples. This folder builds as a part of JCL, or as a project of its own against an installed JCL.

cmake_minimum_required(VERSION 3.25)
project(jcl_samples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(jcl REQUIRED)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# add_sample(NAME SOURCE [libraries...]) makes the program sample-NAME, which reads NAME/NAME.cl when it runs.
function(add_sample name source)
    add_executable(sample-${name} ${name}/${source})
    target_link_libraries(sample-${name} PRIVATE jcl::jcl ${ARGN})
    target_compile_definitions(sample-${name} PRIVATE KERNEL_FILE="${PROJECT_SOURCE_DIR}/${name}/${name}.cl")
endfunction()

add_sample(saxpy Saxpy.cpp)
add_sample(mandelbrot Mandelbrot.cpp PkgConfig::stb)
add_sample(blur Blur.cpp PkgConfig::stb)
add_sample(matmul Matmul.cpp)
add_sample(blackscholes BlackScholes.cpp)
add_sample(nbody Nbody.cpp)
add_sample(heat Heat.cpp PkgConfig::stb)
add_sample(cg Cg.cpp)
add_sample(collectives Collectives.cpp)
