jcl_add_part(jcl_settings
    SOURCES DeviceFilter.cpp Flags.cpp DeviceLimits.cpp Settings.cpp
    USES jcl_protocol
    LIBRARIES jcl_system Poco::Foundation Poco::Util fmt::fmt)
