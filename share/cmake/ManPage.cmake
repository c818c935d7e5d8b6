# cmake -DPROGRAM=FILE -DSUMMARY=TEXT -DVERSION=N -DOUTPUT=FILE -P ManPage.cmake
# Makes a man page of a program's --help, and of that of each command which it lists.

cmake_path(GET PROGRAM FILENAME name)
string(TOUPPER ${name} title)
set(page ".TH ${title} 1 \"\" \"JCL ${VERSION}\"\n.SH NAME\n${name} \\- ${SUMMARY}\n")

function(add_help heading)
    execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\\" "\\e" text "${help}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REPLACE "\n" "\n\\&" text "${text}")
    set(page "${page}.SH ${heading}\n.nf\n${text}\n.fi\n" PARENT_SCOPE)
    set(help "${help}" PARENT_SCOPE)
endfunction()

add_help(SYNOPSIS)
if(name STREQUAL jcl)
    string(REGEX MATCHALL "\n  [a-z]+" commands "${help}")
    foreach(command ${commands})
        string(STRIP ${command} command)
        add_help("\"jcl ${command}\"" ${command})
    endforeach()
endif()
file(WRITE ${OUTPUT} "${page}.SH SEE ALSO\nThe manual, which the package puts in /usr/share/doc/jcl. workers.md there sets up a grid and the service.\n")
