jcl_add_part(jcl_protocol SOURCES Indirection.cpp IntervalSet.cpp Macros.cpp Placement.cpp Pooled.cpp ProgramSource.cpp RangeTable.cpp Reach.cpp
        Seal.cpp StridedSet.cpp Wire.cpp
    LIBRARIES Boost::headers PkgConfig::xxHash fmt::fmt)
