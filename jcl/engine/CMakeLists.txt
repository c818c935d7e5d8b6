jcl_add_part(jcl_engine
    SOURCES WorkerUnavailable.cpp Builds.cpp DirectCompletions.cpp PlanLog.cpp Connector.cpp ControlChannel.cpp Dispatcher.cpp Engine.cpp ExitGuard.cpp GridContext.cpp HistoryWriter.cpp
        HistoryFiles.cpp HostLink.cpp KernelReport.cpp Reconnector.cpp
        RemoteLink.cpp WorkerEndpoint.cpp MappedBlocks.cpp SnapshotStore.cpp Waiting.cpp Tracer.cpp
        replica/RankDevices.cpp replica/RankTransfers.cpp replica/RankLinks.cpp replica/Replica.cpp replica/RankRounds.cpp
        replica/CommandHasher.cpp
    USES jcl_plan jcl_executor jcl_settings jcl_system jcl_transport jcl_launch
    LIBRARIES Boost::headers fmt::fmt Poco::Foundation Threads::Threads)
