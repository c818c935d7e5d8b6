jcl_add_test(api_test
    SOURCES ArchiveTest.cpp ArgumentTest.cpp JobTest.cpp ProgramTest.cpp
    USES jcl jcl_test_support Boost::serialization)
