# The samples. This folder builds as a part of JCL, or as a project of its own against an installed JCL.

cmake_minimum_required(VERSION 3.25)
project(jcl_samples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(jcl REQUIRED)
endif()
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(fmt QUIET)
find_package(OpenCL QUIET)

# add_sample(NAME SOURCES libraries...) makes the program sample-NAME, unless one of the libraries is missing.
function(add_sample name sources)
    foreach(library ${ARGN})
        if(NOT TARGET ${library})
            message(NOTICE "Skipping sample-${name}: ${library} was not found")
            return()
        endif()
    endforeach()
    list(TRANSFORM sources PREPEND ${name}/)
    add_executable(sample-${name} ${sources})
    target_link_libraries(sample-${name} PRIVATE ${ARGN})
    target_compile_definitions(sample-${name} PRIVATE KERNEL_FILE="${PROJECT_SOURCE_DIR}/${name}/${name}.cl")
endfunction()

add_sample(saxpy Saxpy.cpp jcl::jcl)
add_sample(mandelbrot Mandelbrot.cpp jcl::jcl jcl::data)
add_sample(blur Blur.cpp jcl::jcl jcl::data)
add_sample(matmul Matmul.cpp jcl::jcl)
add_sample(blackscholes BlackScholes.cpp jcl::jcl)
add_sample(nbody Nbody.cpp jcl::jcl)
add_sample(heat Heat.cpp jcl::jcl jcl::data)
add_sample(cg Cg.cpp jcl::jcl)
add_sample(collectives Collectives.cpp jcl::jcl)
add_sample(pi pi.c jcl::snucl OpenCL::OpenCL) # plain OpenCL, for `jcl launch`

if(TARGET fmt::fmt)
    add_library(sample_analysis STATIC analysis/Command.cpp analysis/Input.cpp analysis/Outputs.cpp analysis/Table.cpp)
    target_link_libraries(sample_analysis PUBLIC jcl::jcl jcl::data fmt::fmt)
endif()
add_sample(kmeans "Kmeans.cpp;Lloyd.cpp;Seeding.cpp" fmt::fmt sample_analysis)
add_sample(pca "Pca.cpp;Components.cpp" Eigen3::Eigen fmt::fmt sample_analysis)
add_sample(histogram Histogram.cpp fmt::fmt sample_analysis)
set_property(SOURCE histogram/Histogram.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=off) # edges round as NumPy's do

# Plain C with OpenMP, for jclc.
if(TARGET jcl::jclc)
    foreach(name kmeans pca)
        add_executable(sample-openmp-${name} openmp/${name}.c)
        jcl_offload(sample-openmp-${name})
        target_compile_options(sample-openmp-${name} PRIVATE -ffp-contract=fast)
        if(TARGET jclc) # as a part of JCL, whose compiler may have changed
            set_source_files_properties(openmp/${name}.c PROPERTIES
                OBJECT_DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jclc SKIP_UNITY_BUILD_INCLUSION ON)
        endif()
    endforeach()
else()
    message(NOTICE "Skipping sample-openmp-kmeans and sample-openmp-pca: jcl::jclc was not found")
endif()
