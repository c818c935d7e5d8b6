#include <jcl/launch/Starters.h>

#include <jcl/Error.h>
#include <jcl/launch/NodeConfig.h>
#include <jcl/launch/SlurmJob.h>
#include <jcl/system/RankVariables.h>

#include <Poco/Environment.h>
#include <Poco/String.h>

#include <algorithm>
#include <array>
#include <unistd.h>

namespace jcl::launch {
namespace {

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

Words variableNames() {
    Words names;
    for (char** entry = environ; *entry != nullptr; ++entry)
        names.emplace_back(*entry, std::string_view(*entry).find('='));
    return names;
}

/// An `env` prefix that unsets the variables through which srun would apply the job's CPU and GPU requests to a step.
Words withoutSlurmRequests() {
    constexpr std::array requests{"SLURM_GPUS",     "SLURM_GPU_BIND", "SLURM_NTASKS_PER_", "SLURM_CPUS_PER_",
                                  "SRUN_CPUS_PER_", "SLURM_MEM_PER_", "SLURM_TRES_",       "SLURM_STEP_GPUS"};
    Words command{toolNamed("env", "coreutils")};
    for (const std::string& name : variableNames()) {
        if (std::ranges::any_of(requests, [&](const char* start) { return name.starts_with(start); }))
            command.push_back("--unset=" + name);
    }
    return command;
}

/// The nodes of one srun call, and its flags for them.
struct SlurmStep {
    Words nodes;
    Words flags;
};

/// The flag that gives a step on one node these GPUs. Slurm refuses types unless the job has named some.
std::string flagFor(const SlurmComponent::Gpus& gpus, bool byType) {
    std::size_t total = 0;
    std::string types;
    for (const auto& [type, count] : gpus) {
        total += count;
        types += (types.empty() ? "" : ",") + type + ":" + std::to_string(count);
    }
    if (total == 0)
        return "--gres=none";
    return "--gpus=" + (byType && gpus.size() > 1 ? types : std::to_string(total));
}

/// The number of GPUs on each node, if all nodes have the same number, of one type. Slurm 22.05 honours
/// `--gpus-per-node` only then, and `--gpus` only on one node.
std::optional<std::size_t> gpusPerNode(const SlurmComponent& component) {
    const SlurmComponent::Gpus& gpus = component.nodes.front().gpus;
    if (gpus.size() > 1 || std::ranges::any_of(component.nodes, [&](const auto& node) { return node.gpus != gpus; }))
        return std::nullopt;
    return gpus.empty() ? 0 : gpus.begin()->second;
}

/// Each step names its GPUs. Otherwise it would get the job's request for one task, or none under `--exclusive`.
std::vector<SlurmStep> stepsOf(const SlurmComponent& component) {
    std::vector<SlurmStep> steps;
    if (const std::optional<std::size_t> gpus = gpusPerNode(component)) {
        SlurmStep& step = steps.emplace_back(SlurmStep{{}, {"--nodelist=" + component.list}});
        std::ranges::transform(component.nodes, std::back_inserter(step.nodes), &SlurmComponent::Node::name);
        if (*gpus > 0)
            step.flags.push_back("--gpus-per-node=" + std::to_string(*gpus));
        return steps;
    }
    for (const SlurmComponent::Node& node : component.nodes)
        steps.push_back({{node.name}, {"--nodelist=" + node.name, flagFor(node.gpus, component.namesGpuTypes)}});
    return steps;
}

/// A prefix for mpirun, so that the step that mpirun creates in a Slurm job gets all the GPUs of its nodes.
Words withSlurmsGpus() {
    std::size_t gpus = 0;
    try {
        gpus = gpusPerNode(presentSlurmJob().front()).value_or(0);
    } catch (const Error&) {
        return {}; // there is no job, or none that mpirun could use
    }
    if (gpus == 0)
        return {};
    Words command = withoutSlurmRequests();
    command.push_back("SLURM_GPUS_PER_NODE=" + std::to_string(gpus));
    return command;
}

bool hasFlag(const Words& options, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) {
        return std::ranges::any_of(options, [&](const std::string& word) {
            return word.starts_with('-') && word.find(part) != std::string::npos;
        });
    });
}

/// mpirun's flags for binding, beside the user's `options`. Open MPI 5 does not tell a rank whether it is bound.
Words bindingFor(const Words& options) {
    for (auto word = options.begin(); word != options.end(); ++word) {
        if (word->ends_with("-bind-to=none") ||
            (word->ends_with("-bind-to") && word + 1 != options.end() && word[1] == "none"))
            return {};
    }
    const auto countsCores = [](const std::string& word) {
        return Poco::toLower(word).find(":pe=") != std::string::npos;
    };
    if (hasFlag(options, {"bind-to", "cpu", "rankfile"}) || std::ranges::any_of(options, countsCores))
        return {"-x", std::string(system::boundVariable) + "=1"};
    return {"--bind-to", "none"};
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
        starters.push_back({"ssh", std::move(command), {host}});
    }
    return starters;
}

std::vector<Starter> slurmStarters(const Words& options, const Words& program) {
    std::vector<Starter> starters;
    for (const SlurmComponent& component : presentSlurmJob()) {
        for (const SlurmStep& step : stepsOf(component)) {
            Words command = withoutSlurmRequests();
            append(command,
                   {toolNamed("srun", "slurm-client"), "--ntasks-per-node=1", "--whole", "--overlap", "--no-kill",
                    "--kill-on-bad-exit=0", "--wait=0", "--mpi=none", "--input=all", "--unbuffered", "--job-name=jcl"});
            if (component.group)
                command.push_back("--het-group=" + *component.group);
            const std::string count = std::to_string(step.nodes.size());
            append(command, {"--nodes=" + count, "--ntasks=" + count});
            append(command, step.flags);
            append(command, options);
            append(command, program);
            starters.push_back({"srun", std::move(command), step.nodes, component.managesGpus});
        }
    }
    return starters;
}

Starter mpiStarter(std::size_t ranks, const Words& options, const Words& program, bool sendsConfig) {
    // hwloc would load OpenCL drivers, and in a rank call JCL's from within itself.
    Poco::Environment::set("HWLOC_COMPONENTS", "-opencl");
    // Raises the eager limit, so that a halo can be sent to a rank on the same machine while that rank computes.
    for (const char* limit : {"OMPI_MCA_btl_vader_eager_limit", "OMPI_MCA_btl_vader_max_send_size"})
        setenv(limit, "66560", 0);
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0); // as --quiet, which Open MPI 5 refuses
    Starter starter{"mpirun", withSlurmsGpus(), {}};
    Words& command = starter.command;
    append(command, {toolNamed("mpirun", "openmpi-bin"), "-n", std::to_string(ranks), "--oversubscribe"});
    append(command, bindingFor(options));
    if (!hasFlag(options, {"map-by", "pernode", "persocket", "rankfile"}))
        append(command, {"--map-by", "node"});
    for (const std::string& name : variableNames()) {
        if (name.starts_with("JCL_") || name == "PATH" || name == "LD_LIBRARY_PATH" || name == "HWLOC_COMPONENTS")
            append(command, {"-x", name});
    }
    if (sendsConfig) { // nodes have nothing to clean up, so mpirun may kill them at once
        append(command, {"-x", configVariable, "--stdin", "none", "--mca", "odls_base_sigkill_timeout", "0"});
        starter.carriesInput = false;
    }
    append(command, options);
    append(command, program);
    while (starter.nodes.size() < ranks)
        starter.nodes.push_back("rank " + std::to_string(starter.nodes.size()));
    return starter;
}

} // namespace jcl::launch
