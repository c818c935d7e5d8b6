jcl_add_part(jcl_access
    SOURCES Affine.cpp Analysis.cpp Arithmetic.cpp Collisions.cpp IndirectReads.cpp Inference.cpp Lists.cpp
        Loops.cpp Overrun.cpp Path.cpp PathFootprint.cpp
        Polyhedron.cpp Summary.cpp Usage.cpp
    USES jcl_plan jcl_source
    LIBRARIES Boost::headers fmt::fmt)
