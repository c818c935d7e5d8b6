jcl_add_part(jcl_plan
    SOURCES Allocator.cpp Balancer.cpp BufferPlans.cpp ChunkPlanner.cpp CostModel.cpp Deal.cpp Dealer.cpp Directory.cpp
            Footprint.cpp JobPlan.cpp Mover.cpp Partition.cpp Planner.cpp Prober.cpp ProgramTable.cpp Roster.cpp
            Schedule.cpp Suitability.cpp Traffic.cpp WindowTable.cpp Work.cpp
    USES jcl_protocol
    LIBRARIES fmt::fmt)
