# What `cmake --install` copies, by the package that it belongs to. A project that embeds JCL gets the library and the
# programs installed with its own.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jcl)
set(own_data ${CMAKE_INSTALL_DATADIR}/jcl)
set(shared ${PROJECT_SOURCE_DIR}/share)

function(jcl_install_man_page target name component summary)
    if(NOT PROJECT_IS_TOP_LEVEL OR CMAKE_CROSSCOMPILING)
        return()
    endif()
    set(page ${PROJECT_BINARY_DIR}/man/${name}.1)
    add_custom_command(OUTPUT ${page} DEPENDS ${target} ${shared}/cmake/ManPage.cmake VERBATIM
        COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${target}> -DSUMMARY=${summary} -DVERSION=${PROJECT_VERSION}
            -DOUTPUT=${page} -P ${shared}/cmake/ManPage.cmake)
    add_custom_target(${target}_man_page ALL DEPENDS ${page})
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${component})
endfunction()

install(TARGETS jcl jcl_data_shared jcl_snucl EXPORT jclTargets LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
install(TARGETS jcl_worker jcl_command jcl_driver
    RUNTIME COMPONENT runtime LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
jcl_install_man_page(jcl_command jcl runtime "run OpenCL jobs on the devices of many machines at once")
jcl_install_man_page(jcl_worker jcl-worker runtime "serve this machine's OpenCL devices to a grid")
foreach(name jcl jcl-worker)
    install(FILES ${shared}/package/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME ${name} COMPONENT runtime)
endforeach()
install(DIRECTORY ${shared}/doc/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/jcl COMPONENT runtime)
install(FILES ${shared}/jcl.conf ${shared}/jcl.sbatch DESTINATION ${own_data} COMPONENT runtime)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/samples DESTINATION ${own_data} COMPONENT runtime
    PATTERN .gitignore EXCLUDE PATTERN result* EXCLUDE)

# These have fixed places, so only a package, or `cmake --install --component system`, installs them.
set(system COMPONENT system EXCLUDE_FROM_ALL)
install(FILES ${shared}/package/jcl.icd DESTINATION /etc/OpenCL/vendors ${system})
install(FILES ${shared}/jcl.conf DESTINATION /etc/xdg/jcl ${system})
install(FILES ${shared}/package/service.conf DESTINATION /etc/jcl RENAME jcl.conf ${system})
install(FILES ${shared}/package/jcl-worker.service ${shared}/package/jcl-nvidia.service
    DESTINATION /lib/systemd/system ${system})

file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/jcl/*.h)
install(FILES ${public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jcl COMPONENT development)
install(FILES jcl/data/Array.h jcl/data/DataFile.h jcl/data/Layout.h jcl/data/PendingFile.h jcl/data/SignalTrap.h
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jcl/data COMPONENT development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jcl/icd/snucl/CL TYPE INCLUDE COMPONENT development)
# A program that was written against one release works with every later one.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/jclConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT jclTargets NAMESPACE jcl:: DESTINATION ${package_folder} COMPONENT development)
install(FILES ${shared}/cmake/jclConfig.cmake ${shared}/cmake/JclOffload.cmake ${PROJECT_BINARY_DIR}/jclConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)
file(RELATIVE_PATH prefix_from_pkgconfig /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
configure_file(${shared}/package/jcl.pc.in ${PROJECT_BINARY_DIR}/jcl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/jcl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

if(TARGET jclc)
    install(TARGETS jclc EXPORT jclCompilerTargets RUNTIME COMPONENT compiler)
    install(EXPORT jclCompilerTargets NAMESPACE jcl:: DESTINATION ${package_folder} COMPONENT compiler)
    jcl_install_man_page(jclc jclc compiler "compile C with OpenMP loops for a grid, and explain OpenCL kernels")
endif()
if(TARGET jcl_ranks)
    install(TARGETS jcl_ranks LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi)
endif()
