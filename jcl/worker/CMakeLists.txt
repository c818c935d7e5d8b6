add_executable(jcl_worker Board.cpp Daemon.cpp ExecutorPool.cpp ExecutorServer.cpp Lines.cpp Main.cpp Neighbours.cpp
    Reporter.cpp WorkerSettings.cpp)
set_target_properties(jcl_worker PROPERTIES OUTPUT_NAME jcl-worker)
target_link_libraries(jcl_worker PRIVATE
    jcl_executor jcl_launch jcl_plan jcl_settings jcl_system jcl_transport Poco::Foundation Poco::Util fmt::fmt Threads::Threads)
target_compile_definitions(jcl_worker PRIVATE JCL_VERSION="${PROJECT_VERSION}")
