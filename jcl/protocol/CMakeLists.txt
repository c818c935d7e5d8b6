jcl_add_part(jcl_protocol SOURCES IntervalSet.cpp RangeTable.cpp Wire.cpp LIBRARIES Boost::headers fmt::fmt)
