jcl_add_part(jcl_plan
    SOURCES AdaptivePolicy.cpp Allocator.cpp Backlog.cpp Balancer.cpp CrashIsolation.cpp BoxPlan.cpp BufferPlans.cpp ChunkPlanner.cpp
        CopyPlan.cpp CostModel.cpp ReductionGeometry.cpp DynamicRun.cpp ChunkScheduler.cpp Directory.cpp LayoutMapping.cpp Footprint.cpp Forecaster.cpp
        History.cpp JobPlan.cpp Journal.cpp Layout.cpp Mover.cpp TrackedCommand.cpp PartialResults.cpp Partition.cpp Peers.cpp
        Pieces.cpp Placement.cpp Placer.cpp Planner.cpp Prober.cpp ProgramTable.cpp Regression.cpp EligibleDevices.cpp Router.cpp
        Schedule.cpp Shortcut.cpp Snapshot.cpp SpareBuffers.cpp Suitability.cpp Traffic.cpp Watchdog.cpp WindowTable.cpp Work.cpp
    USES jcl_protocol
    LIBRARIES fmt::fmt)
