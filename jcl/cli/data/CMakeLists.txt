jcl_add_part(jcl_data
    SOURCES Array.cpp Bitmaps.cpp DataFile.cpp InputFile.cpp Jpeg.cpp Layout.cpp Npy.cpp Orientation.cpp
        PendingFile.cpp Picture.cpp Png.cpp
    USES jcl_system
    LIBRARIES fmt::fmt JPEG::JPEG PNG::PNG PkgConfig::stb)
