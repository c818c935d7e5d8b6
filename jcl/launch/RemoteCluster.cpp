#include <jcl/launch/RemoteCluster.h>

#include <jcl/Error.h>

#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

namespace jcl::launch {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

RemoteCluster::Tools::~Tools() {
    for (system::ChildProcess& tool : *this) {
        tool.closeInput();
        if (!carryInput && !tool.status())
            kill(tool.pid(), SIGTERM);
    }
    for (const int signal : {SIGTERM, 0}) {
        const Clock::time_point deadline = Clock::now() + 3s;
        for (system::ChildProcess& tool : *this) {
            while (!tool.status() && Clock::now() < deadline)
                std::this_thread::sleep_for(5ms);
            if (!tool.status())
                kill(tool.pid(), signal);
        }
    }
}

RemoteCluster::RemoteCluster(const std::vector<Starter>& starters, NodeConfig config,
                             const std::function<void()>& check) {
    std::getline(std::ifstream(keyFile()), config.key);
    for (const Starter& starter : starters) {
        config.gpusAreGranted = starter.gpusAreGranted;
        // A separate session keeps Ctrl-C from the workers, which the user's command may need in order to exit cleanly.
        system::ChildProcess::Setup setup{.ownSession = true};
        if (!starter.carriesInput)
            setup.environment[configVariable] = config.line();
        _tools.carryInput = starter.carriesInput;
        _tools.emplace_back(starter.command, setup).write(starter.carriesInput ? config.line() : "");
    }
    const Clock::time_point deadline = Clock::now() + 150s;
    auto tool = _tools.begin();
    for (const Starter& starter : starters)
        collect(starter, *tool++, deadline, check);
}

void RemoteCluster::collect(const Starter& starter, system::ChildProcess& tool, Clock::time_point deadline,
                            const std::function<void()>& check) {
    std::map<std::string, NodeReply> replies;
    for (bool last = false; replies.size() < starter.nodes.size(); check()) {
        if (const auto line = tool.readLine(50ms)) {
            try {
                const NodeReply reply = NodeReply::parse(*line);
                replies[starter.nodes.size() == 1 ? starter.nodes.front() : reply.node] = reply;
            } catch (const Error&) { // a login banner, or the tool's own output
                fmt::print(stderr, "{}\n", *line);
            }
        } else if (std::exchange(last, tool.status() || Clock::now() > deadline)) {
            break;
        }
    }
    const std::optional<int> status = tool.status();
    for (const std::string& node : starter.nodes) {
        const auto reply = replies.find(node);
        if (reply != replies.end() && !reply->second.worker.empty())
            _workers.push_back(reply->second.worker);
        else
            _failures.push_back(fmt::format(
                "{} has no worker: {}", node,
                reply != replies.end() ? reply->second.failure
                : status ? fmt::format("{} ended with status {}", starter.tool, system::shellStatus(*status))
                         : "it has not answered in 150 s"));
    }
}

} // namespace jcl::launch
