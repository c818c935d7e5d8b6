# The Python package is built and installed by pip, as its users do it.
add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_CURRENT_BINARY_DIR}/venv ${JCL_WERROR})
set_tests_properties(python PROPERTIES TIMEOUT 1200 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})

add_executable(python_baseline Baseline.cpp)
target_link_libraries(python_baseline PRIVATE jcl)
