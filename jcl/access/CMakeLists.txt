jcl_add_part(jcl_access
    SOURCES Analysis.cpp Arithmetic.cpp Form.cpp Inference.cpp Loops.cpp Overrun.cpp Path.cpp Polyhedron.cpp
        Summary.cpp Touches.cpp Usage.cpp
    USES jcl_plan jcl_source
    LIBRARIES Boost::headers fmt::fmt)
