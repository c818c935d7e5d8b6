jcl_add_part(jcl_protocol SOURCES Wire.cpp LIBRARIES Boost::headers fmt::fmt)
