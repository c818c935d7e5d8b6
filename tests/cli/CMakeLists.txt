jcl_add_test(cli_test
    SOURCES BadInputTest.cpp CommandTest.cpp DataFileTest.cpp JobFileTest.cpp ReductionsTest.cpp RoundsTest.cpp
            StepsTest.cpp
    USES jcl_job_file jcl jcl_test_support Poco::JSON)
add_dependencies(cli_test jcl_command jcl_worker)
