jcl_add_test(cli_test
    SOURCES BadInputTest.cpp BatchTest.cpp CheckpointTest.cpp CommandTest.cpp DataFileTest.cpp JobFileTest.cpp
            LargeDataTest.cpp ReductionsTest.cpp RoundsTest.cpp SavedJobTest.cpp StepsTest.cpp TerminalTest.cpp
    USES jcl_job_file jcl jcl_launch jcl_test_support Poco::JSON)
add_dependencies(cli_test jcl_command jcl_worker)
