jcl_add_part(jcl_engine
    SOURCES Connector.cpp Conversation.cpp Dispatcher.cpp Engine.cpp ExitGuard.cpp HostLink.cpp RemoteLink.cpp
    USES jcl_plan jcl_executor jcl_settings jcl_transport
    LIBRARIES jcl_launch jcl_system fmt::fmt Threads::Threads)
