jcl_add_test(network_test
    SOURCES ReachTest.cpp RigTest.cpp
    USES jcl jcl_bench_harness jcl_test_support Poco::Net)
add_dependencies(network_test jcl_worker)
