#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Table.h>
#include <jcl/engine/Endpoints.h>
#include <jcl/status/Formats.h>

#include <Poco/JSONString.h>
#include <fmt/format.h>

#include <future>
#include <list>
#include <thread>
#include <unistd.h>

namespace jcl::cli {
namespace {

struct WorkerReply {
    std::string worker;
    protocol::WorkerStatus status = {};
    std::string error = {}; ///< Why the worker did not answer. Empty if it did.
};

std::vector<WorkerReply> askAll(std::list<engine::WorkerEndpoint>& endpoints) {
    auto asking = engine::atEach(endpoints, [](engine::WorkerEndpoint& endpoint) {
        try {
            return WorkerReply{endpoint.name(), endpoint.status()};
        } catch (const ConnectionError& error) {
            return WorkerReply{endpoint.name(), {}, error.what()};
        }
    });
    std::vector<WorkerReply> all;
    std::ranges::transform(asking, std::back_inserter(all), &std::future<WorkerReply>::get);
    return all;
}

std::string statusText(const std::vector<WorkerReply>& replies) {
    Table devices({"Worker", "Device", "Load", "Memory", "Received", "Sent", "Clients"}, 2);
    Table clients({"Client", "Worker", "Device", "Kernel", "Queued", "Busy", "Memory"}, 4);
    std::string problems;
    bool anyClient = false;
    for (const auto& [worker, status, error] : replies) {
        if (const std::string problem = status::problemOf(status); !error.empty() || !problem.empty())
            problems += "\n" + status::printable(error.empty() ? fmt::format("worker {}: {}", worker, problem) : error);
        for (const protocol::DeviceStatus& device : status.devices) {
            const std::string name = status::printable(device.info.name);
            devices.add({worker, name, fmt::format("{:.0f}%", 100 * device.utilisation),
                         formatBytes(device.usedBytes()) + " of " + formatBytes(device.info.memoryBytes),
                         formatBytes(device.activity.bytesIn), formatBytes(device.activity.bytesOut),
                         std::to_string(device.clients.size())});
            for (const protocol::ClientStatus& client : device.clients)
                clients.add({status::printable(client.name), worker, name, status::printable(client.kernel),
                             std::to_string(client.queued), fmt::format("{:.1f} s", client.activity.busySeconds),
                             formatBytes(client.memoryBytes)});
            anyClient = anyClient || !device.clients.empty();
        }
    }
    return devices.text() + (anyClient ? "\n" + clients.text() : "") + problems + (problems.empty() ? "" : "\n");
}

std::string statusJson(const std::vector<WorkerReply>& replies) {
    std::vector<std::string> workers;
    workers.reserve(replies.size());
    for (const auto& [worker, status, error] : replies)
        workers.push_back(
            fmt::format(R"({{"worker":{},"{}":{}}})", Poco::toJSON(worker, Poco::JSON_WRAP_STRINGS),
                        error.empty() ? "status" : "error",
                        error.empty() ? status::jsonOf(status) : Poco::toJSON(error, Poco::JSON_WRAP_STRINGS)));
    return fmt::format("{{\"workers\":[{}]}}\n", fmt::join(workers, ","));
}

int showStatus(const CommandLine& line) {
    line.allowOperands(0);
    engine::GridContext gridContext(settings::Settings(line.options()), engine::GridContext::User::JobApi);
    std::list<engine::WorkerEndpoint> endpoints = engine::remoteEndpoints(gridContext);
    if (endpoints.empty())
        endpoints.emplace_back(gridContext, "127.0.0.1");
    for (;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
        const std::vector<WorkerReply> replies = askAll(endpoints);
        const bool redraws = line.has("watch") && !line.has("json") && isatty(STDOUT_FILENO) != 0;
        fmt::print("{}{}", redraws ? "\033[H\033[2J" : "",
                   line.has("json") ? statusJson(replies) : statusText(replies));
        if (!line.has("watch") || std::fflush(stdout) != 0)
            return std::ranges::all_of(replies, &std::string::empty, &WorkerReply::error) ? 0 : 1;
    }
}

} // namespace

Command statusCommand() {
    return {"status",
            "[FLAGS]",
            "Shows each worker's devices, load, memory and clients",
            {{"watch", "", "Shows them again every second"}, {"json", "", "Prints one JSON object each time"}},
            showStatus};
}

} // namespace jcl::cli
