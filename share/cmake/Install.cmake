# What `cmake --install` copies. A project that embeds JCL gets the library and the programs installed with its own.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jcl)

install(TARGETS jcl jcl_snucl EXPORT jclTargets)
if(TARGET jclc)
    install(TARGETS jclc EXPORT jclTargets)
endif()
install(TARGETS jcl_worker jcl_command jcl_driver LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
if(TARGET jcl_ranks)
    install(TARGETS jcl_ranks LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jcl/icd/snucl/CL DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/jcl/*.h)
install(FILES ${public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jcl)

# A program that was written against one release works with every later one.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/jclConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT jclTargets NAMESPACE jcl:: DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/jclConfig.cmake ${CMAKE_CURRENT_LIST_DIR}/JclOffload.cmake
        ${PROJECT_BINARY_DIR}/jclConfigVersion.cmake DESTINATION ${package_folder})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/share/doc/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/jcl)
install(FILES ${PROJECT_SOURCE_DIR}/share/jcl.conf ${PROJECT_SOURCE_DIR}/share/jcl.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/jcl)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/samples DESTINATION ${CMAKE_INSTALL_DATADIR}/jcl
        PATTERN .gitignore EXCLUDE PATTERN result* EXCLUDE)
