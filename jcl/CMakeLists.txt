foreach(part system protocol status settings source plan executor launch access engine api offload icd worker ranks data cli compiler)
    add_subdirectory(${part})
endforeach()
