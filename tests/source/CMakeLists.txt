jcl_add_test(source_test SOURCES SourceTest.cpp USES jcl_source jcl_test_support)
