jcl_add_test(executor_test SOURCES ComputeQueueTest.cpp ExecutorTest.cpp MergeProgramTest.cpp StagingTest.cpp USES jcl_executor jcl_opencl jcl_test_support)
