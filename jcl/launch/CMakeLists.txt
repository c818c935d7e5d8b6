jcl_add_part(jcl_launch
    SOURCES Installation.cpp LocalCluster.cpp Platforms.cpp PrivateFolder.cpp PrivateWorker.cpp WorkerProcess.cpp
    USES jcl_system jcl_transport
    LIBRARIES Poco::Foundation fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(Installation.cpp PROPERTIES COMPILE_DEFINITIONS JCL_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")

jcl_add_part(jcl_nodes
    SOURCES Invitation.cpp Node.cpp RemoteCluster.cpp Starters.cpp
    USES jcl_launch
    LIBRARIES Poco::JSON Poco::Net fmt::fmt)
