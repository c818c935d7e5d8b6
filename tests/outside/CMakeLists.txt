add_test(NAME outside
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:jcl_command> --quick)
set_tests_properties(outside PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT}")

add_library(jcl_readback MODULE Hopping.cpp ReadbackLayer.cpp Recording.cpp)
target_include_directories(jcl_readback PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(jcl_readback PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(jcl_readback PRIVATE PkgConfig::xxHash)
target_link_options(jcl_readback PRIVATE LINKER:-z,nodelete) # a driver may call back after the loader has closed it

add_test(NAME outside_readback
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/readback_test.py
        $<TARGET_FILE:jcl_command> $<TARGET_FILE:jcl_readback>)
set_tests_properties(outside_readback PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT}")
