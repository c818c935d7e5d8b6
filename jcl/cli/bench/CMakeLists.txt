jcl_add_part(jcl_bench
    SOURCES Bench.cpp GridRoute.cpp Measures.cpp Timing.cpp
    USES jcl
    LIBRARIES jcl_kernels fmt::fmt Poco::JSON)
