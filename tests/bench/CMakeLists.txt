# The samples' kernels go into the program, so that it runs wherever it is copied with the library and the worker.
set(sampleSources "")
foreach(sample saxpy mandelbrot blackscholes nbody)
    set(path ${PROJECT_SOURCE_DIR}/samples/${sample}/${sample}.cl)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND sampleSources "{\"${sample}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(CONFIGURE OUTPUT SampleSources.inc CONTENT "@sampleSources@" @ONLY)

add_executable(jcl-benchmarks
    Main.cpp Balance.cpp Gpu.cpp Memory.cpp Overhead.cpp SlowDevice.cpp
    baselines/BareHop.cpp baselines/NativeDevice.cpp
    harness/GridRunner.cpp harness/MemoryWatch.cpp harness/Subprocess.cpp harness/Table.cpp
    harness/UnequalCluster.cpp harness/Workers.cpp
    workloads/BlackScholes.cpp workloads/Mandelbrot.cpp workloads/NBody.cpp workloads/Saxpy.cpp workloads/Tile.cpp
    workloads/Workload.cpp)
target_include_directories(jcl-benchmarks PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(jcl-benchmarks PRIVATE
    jcl_bench jcl_launch jcl_kernels jcl_opencl fmt::fmt PkgConfig::ZeroMQ Poco::Foundation Threads::Threads)
add_dependencies(jcl-benchmarks jcl_worker)

add_test(NAME benchmarks COMMAND jcl-benchmarks --quick)
set_tests_properties(benchmarks PROPERTIES ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT}")
