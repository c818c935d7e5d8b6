jcl_add_part(jcl_test_support
    SOURCES Namespace.cpp Network.cpp RunCommand.cpp TempFolder.cpp
    USES jcl_system
    LIBRARIES fmt::fmt Threads::Threads)
