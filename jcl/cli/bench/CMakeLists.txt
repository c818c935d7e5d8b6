jcl_add_part(jcl_bench
    SOURCES Figures.cpp GridRoute.cpp Measures.cpp Timing.cpp
    LIBRARIES jcl_kernels fmt::fmt)
