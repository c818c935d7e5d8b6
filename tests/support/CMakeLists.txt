jcl_add_part(jcl_test_support
    SOURCES HeldPort.cpp Namespace.cpp Network.cpp RunCommand.cpp TempFolder.cpp
    USES jcl_system
    LIBRARIES fmt::fmt Threads::Threads)

add_library(jcl_disguise MODULE Disguise.cpp)
target_compile_definitions(jcl_disguise PRIVATE CL_TARGET_OPENCL_VERSION=120)
