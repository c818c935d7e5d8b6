jcl_add_part(jcl_test_support SOURCES RunCommand.cpp TempFolder.cpp USES jcl_system)
