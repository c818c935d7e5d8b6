jcl_add_part(jcl_plan
    SOURCES Adapter.cpp Allocator.cpp Balancer.cpp BufferPlans.cpp ChunkPlanner.cpp CopyPlan.cpp CostModel.cpp Deal.cpp
            Dealer.cpp Directory.cpp Fit.cpp Footprint.cpp JobPlan.cpp Layout.cpp Mover.cpp Partition.cpp Peers.cpp
            Pieces.cpp Planner.cpp Prober.cpp ProgramTable.cpp Roster.cpp Router.cpp Schedule.cpp Suitability.cpp
            Traffic.cpp WindowTable.cpp Work.cpp
    USES jcl_protocol
    LIBRARIES fmt::fmt)
