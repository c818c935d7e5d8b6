jcl_add_part(jcl_transport
    SOURCES Address.cpp BulkChannel.cpp Context.cpp Key.cpp Reactor.cpp Socket.cpp PeerChannels.cpp TcpConnection.cpp
        LocalConnection.cpp Ring.cpp RingStripe.cpp
    LIBRARIES PkgConfig::ZeroMQ Poco::Foundation Poco::Net fmt::fmt Threads::Threads)

# Apart from the rest, so that a program which uses only these needs no ZeroMQ.
jcl_add_part(jcl_rank_interface SOURCES Ranks.cpp LIBRARIES ${CMAKE_DL_LIBS})
target_link_libraries(jcl_transport PUBLIC jcl_rank_interface)
if(MPI_FOUND)
    jcl_add_part(jcl_mpi_transport SOURCES mpi/MpiTransport.cpp USES jcl_rank_interface LIBRARIES MPI::MPI_CXX Threads::Threads)
endif()
