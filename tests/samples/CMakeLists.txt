jcl_add_test(samples_test SOURCES JobFilesTest.cpp ProgramsTest.cpp References.cpp
    USES jcl jcl_data jcl_test_support)
add_dependencies(samples_test jcl_command jcl_worker sample-saxpy sample-mandelbrot sample-blur sample-matmul
                 sample-blackscholes sample-nbody sample-heat sample-cg sample-collectives)

# These need Debian's own Python, which sees python3-sklearn. Another may come first in the PATH.
set(JCL_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with scikit-learn and Pillow")
foreach(name agreement inputs)
    add_test(NAME samples.${name} COMMAND ${JCL_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(samples.${name} PROPERTIES TIMEOUT ${JCL_TEST_SECONDS} ENVIRONMENT_MODIFICATION
        "${JCL_TEST_ENVIRONMENT};JCL_BIN_DIR=set:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};OMP_NUM_THREADS=set:1")
endforeach()
