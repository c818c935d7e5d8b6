jcl_add_part(jcl_settings
    SOURCES DeviceFilter.cpp Flags.cpp Settings.cpp
    USES jcl_protocol
    LIBRARIES Poco::Foundation Poco::Util fmt::fmt)
