jcl_add_part(jcl_transport
    SOURCES Address.cpp BulkChannel.cpp Context.cpp Key.cpp Reactor.cpp Socket.cpp Switchboard.cpp
    LIBRARIES PkgConfig::ZeroMQ Poco::Foundation Poco::Net fmt::fmt Threads::Threads)
