jcl_add_test(system_test
    SOURCES ClientTest.cpp CollectiveTest.cpp PlacementTest.cpp RecoveryTest.cpp ReductionTest.cpp ResidentTest.cpp
        SharedMemoryTest.cpp SplitTest.cpp WorkerTest.cpp
    USES jcl jcl_engine jcl_launch jcl_protocol jcl_transport jcl_test_support Poco::Net)
add_dependencies(system_test jcl_worker jcl_command jcl_disguise)
target_compile_definitions(system_test PRIVATE JCL_DISGUISE="$<TARGET_FILE:jcl_disguise>")
set_tests_properties(system_test PROPERTIES COST 100) # long, so it starts early

jcl_add_test(dispatcher_test SOURCES DispatcherTest.cpp USES jcl_engine jcl_protocol)
