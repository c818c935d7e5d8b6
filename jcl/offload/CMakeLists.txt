jcl_add_part(jcl_directive SOURCES Directive.cpp USES jcl_protocol LIBRARIES Boost::headers)

# The library has this inside it.
add_library(jcl_offload OBJECT Combining.cpp Entry.cpp LoopMappings.cpp LoopRunner.cpp Mappings.cpp Process.cpp
    Routines.cpp Variants.cpp)
target_link_libraries(jcl_offload PUBLIC jcl_api jcl_directive)
target_link_libraries(jcl PRIVATE jcl_offload)
