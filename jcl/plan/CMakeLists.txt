jcl_add_part(jcl_plan
    SOURCES Adapter.cpp Allocator.cpp Backlog.cpp Balancer.cpp Blame.cpp BoxPlan.cpp BufferPlans.cpp ChunkPlanner.cpp
        CopyPlan.cpp CostModel.cpp Crew.cpp Deal.cpp Dealer.cpp Directory.cpp Fit.cpp Footprint.cpp Forecaster.cpp
        History.cpp JobPlan.cpp Journal.cpp Layout.cpp Mover.cpp Order.cpp Partials.cpp Partition.cpp Peers.cpp
        Pieces.cpp Placement.cpp Placer.cpp Planner.cpp Prober.cpp ProgramTable.cpp Regression.cpp Roster.cpp Router.cpp
        Schedule.cpp Shortcut.cpp Snapshot.cpp SpareBuffers.cpp Suitability.cpp Traffic.cpp Watchdog.cpp WindowTable.cpp Work.cpp
    USES jcl_protocol
    LIBRARIES fmt::fmt)
