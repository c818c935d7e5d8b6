jcl_add_part(jcl_executor
    SOURCES BuildCache.cpp Compiler.cpp ComputeQueue.cpp Devices.cpp Driver.cpp Errands.cpp Executor.cpp Gate.cpp
            HostPool.cpp Inbox.cpp Launcher.cpp Staging.cpp TaskPool.cpp Transfers.cpp
    USES jcl_protocol
    LIBRARIES jcl_source jcl_system jcl_kernels jcl_opencl PkgConfig::xxHash Poco::Foundation fmt::fmt Threads::Threads)
