jcl_add_test(network_test
    SOURCES AimedFaultTest.cpp ChaosTest.cpp ReachTest.cpp RigTest.cpp StrangerTest.cpp ViewTest.cpp
    USES jcl jcl_bench_harness jcl_data jcl_protocol jcl_test_support Poco::JSON Poco::Net)
add_dependencies(network_test jcl_worker jcl_command jcl_disguise sample-kmeans sample-pca)
target_compile_definitions(network_test PRIVATE JCL_DISGUISE="$<TARGET_FILE:jcl_disguise>")
