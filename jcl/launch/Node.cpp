#include <jcl/launch/Node.h>

#include <jcl/Error.h>
#include <jcl/system/Cores.h>
#include <jcl/system/RankVariables.h>

#include <Poco/Environment.h>
#include <Poco/Net/DatagramSocket.h>
#include <Poco/Net/NetException.h>
#include <fmt/format.h>

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jcl::launch {
namespace {

using Poco::Environment;

std::size_t countIn(const char* variable, std::size_t fallback) {
    return Environment::has(variable) ? std::stoul(Environment::get(variable)) : fallback;
}

std::pair<std::size_t, std::size_t> placeOnMachine() {
    return {countIn("OMPI_COMM_WORLD_LOCAL_RANK", 0), countIn("OMPI_COMM_WORLD_LOCAL_SIZE", 1)};
}

/// Such an address needs the name of an interface, which differs among machines.
bool isLinkLocal(const Poco::Net::IPAddress& address) {
    return address.family() == Poco::Net::IPAddress::IPv6 && address.isLinkLocal();
}

/// The address from which this machine would reach the launcher. Addresses that both machines have, such as a container
/// bridge's, are skipped. If this machine has all of them, it is the launcher's machine.
std::string addressFacing(const std::vector<std::string>& launcher) {
    const std::vector<std::string> own = ownAddresses();
    bool elsewhere = false;
    for (const std::string& address : launcher) {
        if (std::ranges::count(own, address) != 0)
            continue;
        elsewhere = true;
        const Poco::Net::SocketAddress there(address, 9);
        if (isLinkLocal(there.host()))
            continue;
        try {
            Poco::Net::DatagramSocket socket(there.family());
            socket.connect(there); // which sends nothing
            if (!isLinkLocal(socket.address().host()))
                return socket.address().host().toString();
        } catch (const Poco::IOException&) {
            continue;
        }
    }
    if (elsewhere)
        throw Error(fmt::format("it has no route to the launcher at {}; link-local IPv6 addresses do not count",
                                fmt::join(launcher, " or ")));
    return "127.0.0.1";
}

} // namespace

void takeOwnCores() {
    if (const auto [index, count] = placeOnMachine(); !Environment::has(system::boundVariable))
        system::confineTo(system::shareOfCores(index, count));
    unsetenv(system::boundVariable);
    const std::size_t cores = std::min(system::allowedCores().size(), countIn("SLURM_CPUS_ON_NODE", SIZE_MAX));
    for (const char* variable : system::poclThreadVariables)
        setenv(variable, std::to_string(cores).c_str(), 0);
    if (cores < system::allowedCores().size())
        setenv("JCL_CORES", std::to_string(cores).c_str(), 0);
}

Node::Node(const NodeConfig& config, const std::string& devices) {
    _reply.node = Environment::has(system::rankVariable) ? "rank " + Environment::get(system::rankVariable)
                                                         : Environment::get("SLURMD_NODENAME", Environment::nodeName());
    const int key = memfd_create("key", MFD_CLOEXEC);
    try {
        if (fchmod(key, S_IRUSR | S_IWUSR) != 0 || write(key, config.key.data(), config.key.size()) < 0)
            throw Error("it cannot keep the key");
        const bool noGpus = config.gpusAreGranted && !Environment::has("SLURM_STEP_GPUS");
        const auto [index, count] = placeOnMachine();
        WorkerSetup setup{.arguments = config.flags, .host = addressFacing(config.addresses)};
        setup.arguments.push_back(fmt::format("--key-file=/proc/{}/fd/{}", getpid(), key));
        setup.arguments.push_back(fmt::format("--devices={},share={}/{}", noGpus ? "cpu" : devices, index, count));
        takeOwnCores();
        _reply.worker = _worker.emplace(setup).address();
    } catch (const Error& error) {
        _reply.failure = fmt::format("on {}, {}", Environment::nodeName(), error.what());
    }
    close(key);
}

} // namespace jcl::launch
