# Every .cl file here goes into the library as text.
set(entries "")
foreach(name atomics bench combine copies digits elements merge operators reduction rows slot split summary)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cl)
    file(READ ${name}.cl text)
    string(APPEND entries "{\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(CONFIGURE OUTPUT Sources.inc CONTENT "@entries@" @ONLY)

jcl_add_part(jcl_kernels SOURCES Embedded.cpp)
target_include_directories(jcl_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
