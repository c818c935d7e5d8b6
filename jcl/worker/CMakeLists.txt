add_executable(jcl_worker BatchPoller.cpp ClientMemory.cpp SharedLoadTable.cpp Daemon.cpp ExecutorPool.cpp ExecutorServer.cpp DataConnections.cpp Main.cpp UsageMeter.cpp
    LoadReporter.cpp Reporter.cpp StatusServer.cpp WorkerSettings.cpp)
set_target_properties(jcl_worker PROPERTIES OUTPUT_NAME jcl-worker)
target_link_libraries(jcl_worker PRIVATE
    jcl_executor jcl_launch jcl_plan jcl_settings jcl_status jcl_system jcl_transport Poco::Net Poco::Util
    fmt::fmt Threads::Threads)
target_compile_definitions(jcl_worker PRIVATE JCL_VERSION="${PROJECT_VERSION}")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS status.html)
file(READ status.html page)
file(CONFIGURE OUTPUT StatusPage.inc CONTENT "R\"html(@page@)html\"" @ONLY)
target_include_directories(jcl_worker PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
