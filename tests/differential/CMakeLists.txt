add_executable(differential_program
    Devices.cpp Draft.cpp Kernels.cpp Launches.cpp Listing.cpp Main.cpp Patterns.cpp Player.cpp Source.cpp Transfers.cpp)
target_include_directories(differential_program PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(differential_program PRIVATE jcl_opencl PkgConfig::xxHash fmt::fmt)

jcl_add_test(differential_test SOURCES DifferentialTest.cpp Runs.cpp USES jcl_launch jcl_test_support fmt::fmt)
add_dependencies(differential_test differential_program jclc jcl_command jcl_driver)
set_tests_properties(differential_test PROPERTIES COST 40)
