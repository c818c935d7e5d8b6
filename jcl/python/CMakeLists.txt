# The Python package, which pip builds through pyproject.toml. It holds the library and the programs too, so that it
# needs no other installation of JCL.

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(jcl_python NB_SUPPRESS_WARNINGS NOMINSIZE
    core/Buffers.cpp core/Grids.cpp core/Jobs.cpp core/Module.cpp core/Waiting.cpp)
set_target_properties(jcl_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN/lib)
target_link_libraries(jcl_python PRIVATE jcl Boost::serialization Threads::Threads)
add_dependencies(jcl_python jcl_command jcl_worker jcl_driver jclc)

set(package COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS jcl_python DESTINATION jcl ${package})
install(TARGETS jcl_command jcl_worker jclc DESTINATION jcl/bin ${package})
install(TARGETS jcl_driver DESTINATION jcl/lib ${package})
# A wheel holds no symbolic links.
install(FILES $<TARGET_FILE:jcl> DESTINATION jcl/lib RENAME $<TARGET_SONAME_FILE_NAME:jcl> ${package})
