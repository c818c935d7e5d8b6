if(NOT TARGET jcl_mpi_transport)
    return()
endif()

jcl_add_part(jcl_command_log
    SOURCES CommandLog.cpp
    USES jcl_protocol
    LIBRARIES fmt::fmt)

# `jcl launch --replicated` preloads it, so that it can take the place of some of the C library's functions.
add_library(jcl_ranks MODULE Clocks.cpp RankConsensus.cpp Files.cpp Input.cpp Output.cpp Process.cpp)
set_target_properties(jcl_ranks PROPERTIES OUTPUT_NAME jcl-ranks)
set_source_files_properties(Files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(jcl_ranks PRIVATE jcl_mpi_transport jcl_command_log jcl_protocol jcl_system Boost::headers fmt::fmt ${CMAKE_DL_LIBS})
target_link_options(jcl_ranks PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
