jcl_add_part(jcl_simulator SOURCES Arrivals.cpp LoopPrograms.cpp ScaleModel.cpp SimulatedMemory.cpp SimulatedReduction.cpp Simulator.cpp USES jcl_plan)

jcl_add_test(plan_test
    SOURCES BalanceTest.cpp FaultTest.cpp IterationTest.cpp LoopTest.cpp PlacementTest.cpp PrefetchTest.cpp ReductionTest.cpp
        RegressionTest.cpp StridedTest.cpp SuitabilityTest.cpp
    USES jcl_simulator)

# A program of its own, since the linker would take the unoptimized templates of other tests for the planner too.
jcl_add_test(coherence_test SOURCES CoherenceTest.cpp USES jcl_simulator)
set_source_files_properties(CoherenceTest.cpp PROPERTIES COMPILE_OPTIONS -O2)
math(EXPR longer "2 * ${JCL_TEST_SECONDS}")
set_tests_properties(coherence_test PROPERTIES COST 100 TIMEOUT ${longer})
