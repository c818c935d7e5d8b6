jcl_add_part(jcl_executor
    SOURCES BuildCache.cpp BuildOptions.cpp Building.cpp Compiler.cpp ComputeQueue.cpp DeviceMacros.cpp
        DeviceSource.cpp Devices.cpp Driver.cpp DriverProgram.cpp InlineTransfers.cpp Executor.cpp DependencyTracker.cpp HostPool.cpp Images.cpp Inbox.cpp
        Launcher.cpp MergeProgram.cpp Queries.cpp Staging.cpp Transfers.cpp Window.cpp
    USES jcl_protocol jcl_system
    LIBRARIES jcl_source jcl_kernels jcl_opencl Boost::headers PkgConfig::xxHash Poco::Foundation fmt::fmt Threads::Threads)
