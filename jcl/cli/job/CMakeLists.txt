jcl_add_part(jcl_job_file
    SOURCES Arguments.cpp Expression.cpp JobFile.cpp Node.cpp NodeBuilder.cpp Number.cpp Suggestion.cpp Workspace.cpp
    USES jcl jcl_data
    LIBRARIES fmt::fmt Poco::JSON)
