jcl_add_part(jcl_status SOURCES Formats.cpp USES jcl_protocol LIBRARIES Poco::JSON fmt::fmt)
