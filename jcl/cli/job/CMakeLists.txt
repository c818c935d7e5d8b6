jcl_add_part(jcl_job_file
    SOURCES Arguments.cpp BufferFiles.cpp BufferPaths.cpp CheckpointFile.cpp DataSteps.cpp Element.cpp Expression.cpp
            JobFile.cpp KernelStep.cpp Node.cpp NodeBuilder.cpp Number.cpp Outputs.cpp Patterns.cpp ReplacedInputs.cpp
            RunIdentity.cpp SavePath.cpp Suggestion.cpp Until.cpp Workspace.cpp
    USES jcl_data jcl_sealed_file
    LIBRARIES fmt::fmt Poco::JSON)
