foreach(part system protocol status settings source plan executor launch access engine data api offload icd worker ranks cli compiler)
    add_subdirectory(${part})
endforeach()
