jcl_add_part(jcl_engine
    SOURCES Absence.cpp Builds.cpp CentralEngine.cpp Connector.cpp Conversation.cpp Dispatcher.cpp Engine.cpp ExitGuard.cpp Ground.cpp Historian.cpp
        HistoryFiles.cpp HostLink.cpp Keeper.cpp
        RemoteLink.cpp Site.cpp Store.cpp Tracer.cpp
        replica/Assembly.cpp replica/Courier.cpp replica/RankLinks.cpp replica/Replica.cpp replica/ReplicaEngine.cpp
        replica/Witness.cpp
    USES jcl_plan jcl_executor jcl_settings jcl_system jcl_transport jcl_launch
    LIBRARIES Boost::headers fmt::fmt Poco::Foundation Threads::Threads)
