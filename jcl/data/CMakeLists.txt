jcl_add_part(jcl_data
    SOURCES Array.cpp Bitmaps.cpp DataFile.cpp InputFile.cpp Jpeg.cpp Layout.cpp Npy.cpp Orientation.cpp
        PendingFile.cpp Picture.cpp Png.cpp SignalTrap.cpp
    USES jcl_system
    LIBRARIES fmt::fmt JPEG::JPEG PNG::PNG PkgConfig::stb)

# The same code as the installed library jcl::data, which needs no other library of JCL's.
add_library(jcl_data_shared SHARED $<TARGET_OBJECTS:jcl_data>)
add_library(jcl::data ALIAS jcl_data_shared)
set_target_properties(jcl_data_shared PROPERTIES OUTPUT_NAME jcl-data EXPORT_NAME data VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(jcl_data_shared PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(jcl_data_shared PUBLIC cxx_std_20)
target_link_libraries(jcl_data_shared PRIVATE jcl_data)
target_link_options(jcl_data_shared PRIVATE
    LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
