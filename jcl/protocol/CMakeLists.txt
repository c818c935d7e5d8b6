jcl_add_part(jcl_protocol SOURCES IntervalSet.cpp RangeTable.cpp Reach.cpp Seal.cpp StoredProgram.cpp Wire.cpp
    LIBRARIES Boost::headers PkgConfig::xxHash fmt::fmt)
