jcl_add_test(network_test
    SOURCES ChaosTest.cpp ReachTest.cpp RigTest.cpp StrangerTest.cpp ViewTest.cpp
    USES jcl jcl_bench_harness jcl_data jcl_protocol jcl_test_support Poco::JSON Poco::Net)
add_dependencies(network_test jcl_worker jcl_command sample-kmeans sample-pca)
