jcl_add_part(jcl_launch SOURCES LocalCluster.cpp WorkerProcess.cpp USES jcl_system LIBRARIES jcl_transport fmt::fmt)
