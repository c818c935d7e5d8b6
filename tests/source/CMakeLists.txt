jcl_add_test(source_test SOURCES PreprocessorTest.cpp SourceTest.cpp USES jcl_source jcl_test_support)
