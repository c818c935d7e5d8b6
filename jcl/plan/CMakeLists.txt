jcl_add_part(jcl_plan
    SOURCES Planner.cpp commands/AloneTime.cpp commands/BoxPlan.cpp commands/BufferPlans.cpp commands/BufferSteps.cpp
        commands/ChunkPlanner.cpp
        commands/CopyPlan.cpp commands/DynamicRun.cpp commands/EligibleDevices.cpp commands/IndexBounds.cpp
        commands/JobPlan.cpp commands/JoinedList.cpp commands/LinkProbes.cpp commands/MergeProgram.cpp
        commands/MergedBuffer.cpp commands/PartialResults.cpp commands/PlanCache.cpp commands/TrackedCommand.cpp
        commands/WorkingCopies.cpp geometry/Footprint.cpp geometry/Partition.cpp geometry/Work.cpp memory/Allocator.cpp
        memory/Directory.cpp memory/Mover.cpp memory/Peers.cpp memory/ProgramTable.cpp memory/Router.cpp
        memory/Schedule.cpp memory/SpareBuffers.cpp memory/WindowTable.cpp model/Backlog.cpp model/CostModel.cpp
        model/History.cpp model/Regression.cpp model/Speed.cpp policy/AdaptivePolicy.cpp policy/ChunkScheduler.cpp
        policy/Forecaster.cpp policy/LayoutMapping.cpp policy/LoopPolicy.cpp policy/Pieces.cpp policy/Placer.cpp
        policy/Prefetcher.cpp policy/Prober.cpp policy/RecentCommands.cpp policy/ReductionGeometry.cpp policy/RunTimes.cpp
        policy/SequenceCost.cpp policy/SplitOutlook.cpp policy/StaticPolicy.cpp policy/StrategySearch.cpp
        policy/Suitability.cpp policy/Traffic.cpp policy/TransferLoad.cpp recovery/CrashIsolation.cpp
        recovery/Journal.cpp recovery/JournalCheckpoints.cpp recovery/JournalReads.cpp recovery/Snapshot.cpp
        recovery/Watchdog.cpp
    USES jcl_protocol
    LIBRARIES fmt::fmt)
