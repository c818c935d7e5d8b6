#include <jcl/launch/SlurmJob.h>

#include <jcl/Error.h>
#include <jcl/launch/Tools.h>
#include <jcl/system/ChildProcess.h>

#include <Poco/Environment.h>
#include <Poco/RegularExpression.h>
#include <Poco/StringTokenizer.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace jcl::launch {
namespace {

std::istringstream askSlurm(Words command) {
    command.front() = toolNamed(command.front(), "slurm-client");
    const auto answer = system::ChildProcess(command).communicate({}, std::chrono::minutes(1));
    if (!answer)
        throw Error(command.front() + " has not answered in a minute");
    return std::istringstream(*answer);
}

/// The whole match and its groups. Empty if the text does not match.
Words matchOf(const std::string& pattern, const std::string& text) {
    Words groups;
    Poco::RegularExpression(pattern).split(text, groups);
    return groups;
}

/// Parses a text such as "gpu:a100:2(IDX:0,3),nic:1(IDX:0)".
SlurmComponent::Gpus gpusIn(const std::string& resources) {
    SlurmComponent::Gpus gpus;
    for (const std::string& resource : Poco::StringTokenizer(resources, ",")) {
        if (const Words gpu = matchOf(R"(^gpu:?([^:(]*):([1-9]\d*)(?:\(|$))", resource); !gpu.empty())
            gpus[gpu[1]] += std::stoul(gpu[2]);
    }
    return gpus;
}

/// `lists` names the nodes that have each set of GPUs.
void findNodes(SlurmComponent& component, const std::map<SlurmComponent::Gpus, std::string>& lists) {
    std::map<std::string, SlurmComponent::Gpus> granted;
    for (const auto& [gpus, list] : lists) {
        std::istringstream names = askSlurm({"scontrol", "show", "hostnames", list});
        for (std::string name; names >> name;)
            granted[name] = gpus;
    }
    std::istringstream lines =
        askSlurm({"sinfo", "--all", "--noheader", "--Node", "--nodes=" + component.list, "--format=%N %G"});
    for (std::string name, resources; lines >> name && std::getline(lines, resources);) {
        if (std::ranges::count(component.nodes, name, &SlurmComponent::Node::name) == 0) // one line per partition
            component.nodes.push_back({name, granted[name]});
        component.managesGpus = component.managesGpus || resources.find("gpu") != std::string::npos;
    }
    if (component.nodes.empty())
        throw Error("sinfo knows none of the allocation's nodes, " + component.list);
}

/// `record` is what scontrol shows of one job.
SlurmComponent componentOf(const std::string& record) {
    SlurmComponent component;
    std::map<SlurmComponent::Gpus, std::string> lists;
    std::istringstream lines(record);
    for (std::string line; std::getline(lines, line);) {
        if (const Words list = matchOf(R"(^ +NodeList=([^ (]+))", line); !list.empty()) {
            component.list = list[1];
        } else if (const Words some = matchOf(R"(^ +Nodes=(\S+) CPU_IDs=.* GRES=(\S+))", line); !some.empty()) {
            std::string& nodes = lists[gpusIn(some[2])];
            nodes += (nodes.empty() ? "" : ",") + some[1];
        } else if (!matchOf(R"(^ +TresPer\w+=.*gpu:(?!\d+(,|$)))", line).empty()) {
            component.namesGpuTypes = true;
        }
    }
    if (component.list.empty())
        throw Error("the Slurm job has no nodes");
    findNodes(component, lists);
    return component;
}

} // namespace

// Asks scontrol, since the job's environment variables tell only what was requested, and not what each node got.
std::vector<SlurmComponent> presentSlurmJob() {
    const std::string id = Poco::Environment::get("SLURM_JOB_ID", "");
    if (id.empty())
        throw Error("--slurm works inside an allocation: run it under sbatch or salloc");
    Words records;
    std::istringstream lines = askSlurm({"scontrol", "--details", "show", "job", id});
    for (std::string line; std::getline(lines, line);) {
        if (records.empty() || line.starts_with("JobId="))
            records.emplace_back();
        records.back() += line + '\n';
    }
    std::vector<SlurmComponent> components;
    for (const std::string& record : records) { // which may include other tasks of the same array
        const Words part = matchOf(R"(^JobId=\d+ HetJobId=(\d+) HetJobOffset=(\d+))", record);
        if (!part.empty() && part[1] == id)
            components.emplace_back(componentOf(record)).group = part[2];
        else if (record.starts_with("JobId=" + id + " "))
            components.push_back(componentOf(record));
    }
    if (components.empty())
        throw Error(fmt::format("scontrol does not know the job {}, which SLURM_JOB_ID names", id));
    return components;
}

} // namespace jcl::launch
