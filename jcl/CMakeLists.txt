foreach(part system protocol settings source plan executor engine api worker launch cli)
    add_subdirectory(${part})
endforeach()
