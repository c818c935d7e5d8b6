#pragma once

#include <jcl/engine/Site.h>

#include <future>
#include <list>

namespace jcl::engine {

/// The workers that the settings name, apart from this process.
inline std::list<Site> remoteSites(Ground& ground) {
    std::list<Site> sites;
    for (const std::string& worker : ground.settings.workers()) {
        if (worker != protocol::localWorker)
            sites.emplace_back(ground, worker);
    }
    return sites;
}

/// Starts `task(site)` for all at once, and returns the futures in their order.
template <class Task> auto atEach(std::list<Site>& sites, Task task) {
    std::vector<std::future<std::invoke_result_t<Task, Site&>>> running;
    running.reserve(sites.size());
    for (Site& site : sites)
        running.push_back(std::async(std::launch::async, task, std::ref(site)));
    return running;
}

} // namespace jcl::engine
