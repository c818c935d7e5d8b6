jcl_add_part(jcl_system
    SOURCES CacheFile.cpp ChildProcess.cpp Cores.cpp FileMemory.cpp Fork.cpp ForkCopies.cpp Installation.cpp Limits.cpp
        Memory.cpp PrivateFolder.cpp KillSwitch.cpp SharedMemory.cpp TaskPool.cpp
    LIBRARIES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(Installation.cpp PROPERTIES COMPILE_DEFINITIONS JCL_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
