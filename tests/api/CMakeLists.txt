jcl_add_test(api_test
    SOURCES ArchiveTest.cpp ArgumentTest.cpp CheckTest.cpp JobTest.cpp MappedTest.cpp PatternTest.cpp ProgramTest.cpp
            ReductionTest.cpp
    USES jcl jcl_test_support Boost::serialization)

add_executable(exit_test ExitTest.cpp)
target_link_libraries(exit_test PRIVATE jcl)
add_test(NAME exit_test COMMAND exit_test)
set_tests_properties(exit_test PROPERTIES ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT};POCL_KERNEL_CACHE=set:0")
