# The samples. This folder builds as a part of JCL, or as a project of its own against an installed JCL.

cmake_minimum_required(VERSION 3.25)
project(jcl_samples LANGUAGES C CXX)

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
add_sample(matmul Matmul.cpp)
add_sample(blackscholes BlackScholes.cpp)
add_sample(nbody Nbody.cpp)
add_sample(heat Heat.cpp PkgConfig::stb)
add_sample(cg Cg.cpp)
add_sample(collectives Collectives.cpp)

# Plain OpenCL, for `jcl launch`.
find_package(OpenCL REQUIRED)
add_executable(sample-pi pi/pi.c)
target_link_libraries(sample-pi PRIVATE jcl::snucl OpenCL::OpenCL)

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
endif()

# These read and write files with the code of `jcl run`, which is not installed. So they build only as a part of JCL.
if(TARGET jcl_data)
    find_package(Eigen3 3.4 REQUIRED NO_MODULE)
    add_library(sample_analysis STATIC analysis/Command.cpp analysis/Input.cpp analysis/Outputs.cpp analysis/Table.cpp)
    target_link_libraries(sample_analysis PUBLIC jcl::jcl jcl_data fmt::fmt PRIVATE jcl_signal_trap)

    add_sample(blur Blur.cpp jcl_data)
    add_sample(kmeans Kmeans.cpp sample_analysis)
    target_sources(sample-kmeans PRIVATE kmeans/Lloyd.cpp kmeans/Seeding.cpp)
    add_sample(pca Pca.cpp sample_analysis Eigen3::Eigen)
    target_sources(sample-pca PRIVATE pca/Components.cpp)
    add_sample(histogram Histogram.cpp sample_analysis)
    target_compile_options(sample-histogram PRIVATE -ffp-contract=off) # so that its edges round as NumPy's do
endif()
