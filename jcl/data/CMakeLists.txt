# Apart from the pictures, so that the job API needs none of their libraries.
jcl_add_part(jcl_arrays
    SOURCES Array.cpp InputFile.cpp Layout.cpp Npy.cpp PendingFile.cpp
    USES jcl_system
    LIBRARIES fmt::fmt)
jcl_add_part(jcl_sealed_file SOURCES SealedFile.cpp USES jcl_arrays jcl_protocol LIBRARIES fmt::fmt PkgConfig::xxHash)
jcl_add_part(jcl_data
    SOURCES Bitmaps.cpp Conversion.cpp DataFile.cpp Jpeg.cpp Orientation.cpp Picture.cpp Png.cpp SignalTrap.cpp
    USES jcl_arrays
    LIBRARIES fmt::fmt JPEG::JPEG PNG::PNG PkgConfig::stb)

# The same code as the installed library jcl::data, which needs no other library of JCL's.
add_library(jcl_data_shared SHARED $<TARGET_OBJECTS:jcl_arrays> $<TARGET_OBJECTS:jcl_data>)
add_library(jcl::data ALIAS jcl_data_shared)
set_target_properties(jcl_data_shared PROPERTIES OUTPUT_NAME jcl-data EXPORT_NAME data VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(jcl_data_shared PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(jcl_data_shared PUBLIC cxx_std_20)
target_link_libraries(jcl_data_shared PRIVATE jcl_data)
target_link_options(jcl_data_shared PRIVATE
    LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
