add_test(NAME outside
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:jcl_command> --quick)
set_tests_properties(outside PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT}")
