jcl_add_part(jcl_launch
    SOURCES LocalCluster.cpp Platforms.cpp PrivateWorker.cpp WorkerProcess.cpp
    USES jcl_system jcl_transport
    LIBRARIES Poco::Foundation fmt::fmt)

jcl_add_part(jcl_nodes
    SOURCES NodeConfig.cpp Node.cpp RemoteCluster.cpp SlurmJob.cpp Starters.cpp
    USES jcl_launch
    LIBRARIES Poco::JSON Poco::Net fmt::fmt)
