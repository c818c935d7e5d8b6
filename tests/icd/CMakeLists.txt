jcl_add_test(icd_test SOURCES EventTest.cpp MemoryTest.cpp Platform.cpp ProgramTest.cpp
    USES jcl jcl_launch jcl_opencl jcl_snucl jcl_test_support)
add_dependencies(icd_test jcl_command sample-pi sample-saxpy)
target_compile_definitions(icd_test PRIVATE JCL_DRIVER="$<TARGET_FILE:jcl_driver>")

# The same on the virtual device, with the data forced from member to member.
add_test(NAME icd_test.rotating
    COMMAND icd_test --gtest_filter=-Loss.*:Devices.*:Installed.*:Launched.*:*PartOfACpu:*OnOneClock)
set_tests_properties(icd_test.rotating PROPERTIES TIMEOUT ${JCL_TEST_SECONDS}
    ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT};JCL_SINGLE_DEVICE=set:on;JCL_PLACEMENT=set:round-robin")

jcl_add_test(virtual_test SOURCES Platform.cpp VirtualTest.cpp USES jcl_launch jcl_opencl jcl_test_support)
add_dependencies(virtual_test jcl_command jcl_driver)
