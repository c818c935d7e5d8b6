#include <jcl/launch/Starters.h>

#include <jcl/Error.h>
#include <jcl/launch/Invitation.h>
#include <jcl/system/ChildProcess.h>

#include <Poco/Environment.h>
#include <Poco/Path.h>
#include <Poco/String.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <unistd.h>

namespace jcl::launch {
namespace {

std::string toolNamed(const std::string& name, const char* package) {
    Poco::Path found;
    if (!Poco::Path::find(Poco::Environment::get("PATH", ""), name, found))
        throw Error(fmt::format("{} is not in PATH; it comes with the package {}", name, package));
    return found.toString();
}

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

} // namespace

std::vector<Starter> sshStarters(const Words& hosts, const Words& options, const Words& program) {
    std::string line = "exec"; // for the shell at the other end
    for (const std::string& word : program)
        line += " '" + Poco::replace(word, "'", "'\\''") + "'";
    std::vector<Starter> starters;
    for (const std::string& host : hosts) {
        Words command{toolNamed("ssh", "openssh-client")};
        append(command, options); // the first value of an option counts
        append(command, {"-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=10", "--", host, line});
        starters.push_back({std::move(command), {host}});
    }
    return starters;
}

Starter slurmStarter(const Words& options, const Words& program) {
    const std::string list = Poco::Environment::get("SLURM_JOB_NODELIST", "");
    if (list.empty())
        throw Error("--slurm works inside an allocation: run it under sbatch or salloc");
    Starter starter;
    system::ChildProcess info(
        {toolNamed("sinfo", "slurm-client"), "--all", "--noheader", "--Node", "--nodes=" + list, "--format=%N %G"});
    std::istringstream lines(info.converse({}, std::chrono::minutes(1)).value_or(""));
    for (std::string node, resources; lines >> node && std::getline(lines, resources);) {
        if (std::ranges::count(starter.nodes, node) == 0) // it is listed for each of its partitions
            starter.nodes.push_back(node);
        starter.gpusAreGranted = starter.gpusAreGranted || resources.find("gpu") != std::string::npos;
    }
    if (starter.nodes.empty())
        throw Error("sinfo knows none of the allocation's nodes, " + list);
    const std::string count = std::to_string(starter.nodes.size());
    starter.command = {toolNamed("srun", "slurm-client"),
                       "--nodes=" + count,
                       "--ntasks=" + count,
                       "--ntasks-per-node=1",
                       "--whole",
                       "--overlap",
                       "--no-kill",
                       "--kill-on-bad-exit=0",
                       "--wait=0",
                       "--mpi=none",
                       "--input=all",
                       "--unbuffered",
                       "--job-name=jcl"};
    append(starter.command, options);
    append(starter.command, program);
    return starter;
}

Starter mpiStarter(std::size_t ranks, const Words& options, const Words& program, bool invites) {
    const auto given = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](std::string_view part) {
            return std::ranges::any_of(options, [&](const std::string& word) {
                return word.starts_with('-') && word.find(part) != std::string::npos;
            });
        });
    };
    // hwloc would load OpenCL drivers, and in a rank call JCL's from within itself.
    Poco::Environment::set("HWLOC_COMPONENTS", "-opencl");
    // So that a halo leaves for a rank of the same machine while that computes.
    for (const char* limit : {"OMPI_MCA_btl_vader_eager_limit", "OMPI_MCA_btl_vader_max_send_size"})
        setenv(limit, "66560", 0);
    Starter starter;
    Words& command = starter.command;
    command = {toolNamed("mpirun", "openmpi-bin"), "-n", std::to_string(ranks), "--quiet", "--oversubscribe"};
    if (!given({"bind", "cpu", "rankfile"}))
        append(command, {"--bind-to", "none"});
    if (!given({"map-by", "pernode", "persocket", "rankfile"}))
        append(command, {"--map-by", "node"});
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string name(*entry, std::string_view(*entry).find('='));
        if (name.starts_with("JCL_") || name == "PATH" || name == "LD_LIBRARY_PATH" || name == "HWLOC_COMPONENTS")
            append(command, {"-x", name});
    }
    if (invites) { // a node keeps nothing that it would have to clear away
        append(command, {"-x", invitationVariable, "--stdin", "none", "--mca", "odls_base_sigkill_timeout", "0"});
        starter.carriesInput = false;
    }
    append(command, options);
    append(command, program);
    while (starter.nodes.size() < ranks)
        starter.nodes.push_back("rank " + std::to_string(starter.nodes.size()));
    return starter;
}

} // namespace jcl::launch
