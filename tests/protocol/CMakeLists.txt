jcl_add_test(protocol_test SOURCES WireTest.cpp USES jcl_protocol)
