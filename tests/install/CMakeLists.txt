# An outside project builds against JCL and runs, by both routes. Each test leaves its files in a folder of its name.

foreach(route installed fetched)
    add_test(NAME install.${route} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume ${route} ${PROJECT_BINARY_DIR}
                                           ${CMAKE_CURRENT_BINARY_DIR}/${route} ${JCL_WERROR})
    set_tests_properties(install.${route} PROPERTIES TIMEOUT 1200 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()

# Installing the tests' packages starts and enables no server.
add_test(NAME install.services COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/services)
set_tests_properties(install.services PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77)
