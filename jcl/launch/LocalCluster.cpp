#include <jcl/launch/LocalCluster.h>

#include <jcl/Error.h>
#include <transport/Key.h>

#include <fmt/core.h>

#include <cstring>
#include <filesystem>

namespace jcl::launch {

LocalCluster::LocalCluster() {
    std::ignore = transport::Key::generate().save(keyFile());
}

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
