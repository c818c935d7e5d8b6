jcl_add_part(jcl_data
    SOURCES Array.cpp DataFile.cpp InputFile.cpp Layout.cpp Npy.cpp Orientation.cpp PendingFile.cpp Picture.cpp
    USES jcl_system
    LIBRARIES fmt::fmt PkgConfig::stb)
