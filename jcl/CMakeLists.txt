foreach(part system protocol settings source plan executor launch engine api icd worker cli)
    add_subdirectory(${part})
endforeach()
