#include <jcl/launch/LocalCluster.h>

namespace jcl::launch {

WorkerProcess& LocalCluster::add(WorkerSetup setup) {
    setup.arguments.push_back("--key-file=" + keyFile());
    return _workers.emplace_back(setup);
}

Options LocalCluster::options() const {
    std::string addresses;
    for (const WorkerProcess& worker : _workers)
        addresses += (addresses.empty() ? "" : ",") + worker.address();
    return Options().set("workers", addresses).set("key-file", keyFile());
}

} // namespace jcl::launch
