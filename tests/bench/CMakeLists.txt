# The kernels go into the programs, so that they run wherever they are copied with the library and the worker.
set(kernelFiles workloads/noise.cl workloads/stencil.cl workloads/sum.cl workloads/undeclared.cl
    baselines/bandwidth.cl baselines/lloyd.cl
    baselines/sklearn_lloyd.py)
list(TRANSFORM kernelFiles PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
foreach(sample saxpy mandelbrot blackscholes nbody kmeans matmul pca)
    list(APPEND kernelFiles ${PROJECT_SOURCE_DIR}/samples/${sample}/${sample}.cl)
endforeach()
set(sampleSources "")
foreach(path ${kernelFiles})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    cmake_path(GET path STEM sample)
    file(READ ${path} text)
    string(APPEND sampleSources "{\"${sample}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(CONFIGURE OUTPUT SampleSources.inc CONTENT "@sampleSources@" @ONLY)

jcl_add_part(jcl_bench_workloads
    SOURCES workloads/BlackScholes.cpp workloads/Blobs.cpp workloads/Lloyd.cpp workloads/Mandelbrot.cpp
        workloads/Matmul.cpp workloads/NBody.cpp workloads/Noise.cpp workloads/Saxpy.cpp workloads/Stencil.cpp workloads/Tile.cpp
        workloads/Workload.cpp
    USES jcl_bench jcl jcl_system
    LIBRARIES fmt::fmt)
target_include_directories(jcl_bench_workloads PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

jcl_add_part(jcl_bench_harness
    SOURCES harness/GridLloyd.cpp harness/GridRunner.cpp harness/GridSimulation.cpp harness/GridSum.cpp
        harness/Jobs.cpp harness/Launched.cpp harness/MemoryWatch.cpp harness/Plot.cpp harness/Race.cpp harness/SplitCluster.cpp harness/StepTraffic.cpp
        harness/Subprocess.cpp harness/Table.cpp harness/UnequalCluster.cpp harness/Workers.cpp
    USES jcl_bench jcl_bench_workloads jcl_launch jcl_test_support
    LIBRARIES jcl_kernels fmt::fmt Poco::Foundation Threads::Threads)

jcl_add_part(jcl_bench_baselines
    SOURCES baselines/Bandwidth.cpp baselines/BareHop.cpp baselines/ManyCommands.cpp baselines/MpiSimulation.cpp baselines/NativeDevice.cpp
        baselines/NativeLloyd.cpp baselines/NativeSimulation.cpp baselines/OpenCl.cpp baselines/OpenClProgram.cpp
        baselines/PlainProgram.cpp baselines/SklearnLloyd.cpp baselines/SmallCommands.cpp baselines/SpinProgram.cpp
    USES jcl_bench_harness jcl_opencl jcl_snucl jcl_test_support
    LIBRARIES jcl_kernels fmt::fmt PkgConfig::ZeroMQ)

add_executable(jcl-benchmarks
    Main.cpp Balance.cpp Broadcast.cpp Compiled.cpp Crowd.cpp Driver.cpp Gpu.cpp Halos.cpp KMeans.cpp Links.cpp Loops.cpp Memory.cpp Mpi.cpp Outside.cpp Overhead.cpp
    Placement.cpp Policies.cpp Prediction.cpp Recovery.cpp Replicated.cpp Resident.cpp Runs.cpp Scale.cpp
    SlowDevice.cpp Streaming.cpp Sum.cpp Undeclared.cpp Virtual.cpp WithCpu.cpp)
target_link_libraries(jcl-benchmarks PRIVATE jcl_bench_baselines jcl_data jcl_simulator fmt::fmt Poco::Foundation)
target_compile_definitions(jcl-benchmarks PRIVATE JCL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(jcl-benchmarks jcl_command)

foreach(name kmeans pca)
    add_executable(jcl-benchmarks-gcc-${name} ${PROJECT_SOURCE_DIR}/samples/openmp/${name}.c)
    target_compile_options(jcl-benchmarks-gcc-${name} PRIVATE -O3 -fopenmp)
    target_link_libraries(jcl-benchmarks-gcc-${name} PRIVATE -fopenmp m)
    add_dependencies(jcl-benchmarks jcl-benchmarks-gcc-${name} sample-openmp-${name})
endforeach()

if(MPI_FOUND)
    add_executable(jcl-benchmarks-rank baselines/mpi/Rank.cpp baselines/mpi/RankMain.cpp)
    target_link_libraries(jcl-benchmarks-rank PRIVATE jcl_bench_baselines MPI::MPI_CXX)
    add_dependencies(jcl-benchmarks jcl-benchmarks-rank)
endif()

add_test(NAME benchmarks COMMAND jcl-benchmarks --quick)
set_tests_properties(benchmarks PROPERTIES ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT}")
