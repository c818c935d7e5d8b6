jcl_add_test(samples_test SOURCES JobFilesTest.cpp ProgramsTest.cpp References.cpp USES jcl jcl_test_support PkgConfig::stb)
add_dependencies(samples_test jcl_command jcl_worker sample-saxpy sample-mandelbrot sample-blur sample-matmul
                 sample-blackscholes sample-nbody sample-heat sample-cg sample-collectives)
