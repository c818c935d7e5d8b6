jcl_add_part(jcl_launch
    SOURCES Installation.cpp LocalCluster.cpp Platforms.cpp PrivateFolder.cpp PrivateWorker.cpp WorkerProcess.cpp
    USES jcl_system jcl_transport
    LIBRARIES Poco::Foundation fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(Installation.cpp PROPERTIES COMPILE_DEFINITIONS JCL_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
