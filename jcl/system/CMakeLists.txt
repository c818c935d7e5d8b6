jcl_add_part(jcl_system SOURCES CacheFile.cpp ChildProcess.cpp Cores.cpp Memory.cpp LIBRARIES fmt::fmt Threads::Threads)
