#pragma once

#include <jcl/engine/WorkerEndpoint.h>

#include <future>
#include <list>

namespace jcl::engine {

/// The workers that the settings name, apart from this process.
inline std::list<WorkerEndpoint> remoteEndpoints(GridContext& gridContext) {
    std::list<WorkerEndpoint> endpoints;
    for (const std::string& worker : gridContext.settings.workers()) {
        if (worker != protocol::localWorker)
            endpoints.emplace_back(gridContext, worker);
    }
    return endpoints;
}

/// Starts `task(endpoint)` for all at once, and returns the futures in their order.
template <class Task> auto atEach(std::list<WorkerEndpoint>& endpoints, Task task) {
    std::vector<std::future<std::invoke_result_t<Task, WorkerEndpoint&>>> running;
    running.reserve(endpoints.size());
    for (WorkerEndpoint& endpoint : endpoints)
        running.push_back(std::async(std::launch::async, task, std::ref(endpoint)));
    return running;
}

} // namespace jcl::engine
