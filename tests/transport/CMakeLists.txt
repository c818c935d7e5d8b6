jcl_add_test(transport_test SOURCES KeyTest.cpp RingTest.cpp SocketTest.cpp USES jcl_transport jcl_test_support)
