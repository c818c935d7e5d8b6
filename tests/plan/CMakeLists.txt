jcl_add_test(plan_test
    SOURCES BalanceTest.cpp CoherenceTest.cpp FaultTest.cpp IterationTest.cpp ReductionTest.cpp
        SimulatedMemory.cpp SimulatedReduction.cpp Simulator.cpp
    USES jcl_plan)
set_source_files_properties(CoherenceTest.cpp SimulatedMemory.cpp SimulatedReduction.cpp Simulator.cpp PROPERTIES COMPILE_OPTIONS -O2)
