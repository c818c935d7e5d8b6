jcl_add_test(icd_test SOURCES EventTest.cpp MemoryTest.cpp MistakeTest.cpp Platform.cpp ProgramTest.cpp SourceTest.cpp
    USES jcl jcl_launch jcl_opencl jcl_snucl jcl_test_support)
add_dependencies(icd_test jclc jcl_command sample-pi sample-saxpy)
target_compile_definitions(icd_test PRIVATE JCL_DRIVER="$<TARGET_FILE:jcl_driver>")

# The same on the virtual device: with the data forced from member to member, and with every kernel split that allows it.
set(rotating JCL_PLACEMENT=set:round-robin)
set(splitting JCL_SPLIT=set:always)
foreach(way rotating splitting)
    add_test(NAME icd_test.${way}
        COMMAND icd_test --gtest_filter=-Loss.*:Devices.*:Installed.*:Launched.*:*PartOfACpu:*OnOneClock:*WhereTouched)
    set_tests_properties(icd_test.${way} PROPERTIES TIMEOUT ${JCL_TEST_SECONDS}
        ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT};JCL_SINGLE_DEVICE=set:on;${${way}}")
endforeach()

add_test(NAME icd_test.sockets COMMAND icd_test --gtest_filter=Buffers.Large*)
set_tests_properties(icd_test.sockets PROPERTIES TIMEOUT ${JCL_TEST_SECONDS}
    ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT};JCL_SHARED_MEMORY=set:off")

jcl_add_test(virtual_test SOURCES Platform.cpp ThrottleTest.cpp VirtualTest.cpp USES jcl_launch jcl_opencl jcl_test_support)
add_dependencies(virtual_test jclc jcl_command jcl_driver)

jcl_add_test(unlike_test SOURCES UnlikeTest.cpp USES jcl jcl_launch jcl_opencl jcl_test_support)
add_dependencies(unlike_test jcl_worker jcl_driver jcl_disguise)
target_compile_definitions(unlike_test PRIVATE JCL_DISGUISE="$<TARGET_FILE:jcl_disguise>")
