#include <jcl/engine/Reconnector.h>

#include <jcl/settings/DeviceFilter.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Remark.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::engine {

using namespace std::chrono_literals;

Reconnector::Reconnector(Engine& engine, Connector connector, Engine::Joining joining)
    : _engine(engine), _connector(std::move(connector)), _onJoining(std::move(joining)) {
    for (WorkerEndpoint& endpoint : _connector._endpoints) {
        if (endpoint.inProcess())
            continue;
        WorkerState& post = _workers.emplace_back(WorkerState{&endpoint});
        for (protocol::DeviceId id; id.value < _connector._origins.size(); ++id.value) {
            if (const auto [origin, index] = _connector._origins[id.value]; origin == &endpoint)
                post.deviceIds[index] = id;
        }
    }
}

void Reconnector::start() {
    const std::vector<plan::Member> members = _engine.members();
    {
        const std::lock_guard lock(_mutex);
        for (WorkerState& post : _workers) {
            if (!post.caller.joinable() && post.endpoint->devices().empty())
                want(post, true);
        }
    }
    for (protocol::DeviceId id; id.value < members.size(); ++id.value) {
        if (members[id.value].gone)
            lost(id);
    }
}

void Reconnector::stop() {
    {
        const std::lock_guard lock(_mutex);
        _stopped = true;
    }
    for (WorkerState& post : _workers)
        post.caller.request_stop();
    for (WorkerState& post : _workers)
        post.caller = {};
}

void Reconnector::lost(protocol::DeviceId device, bool told) {
    const std::lock_guard lock(_mutex);
    for (WorkerState& post : _workers) {
        if (std::erase_if(post.deviceIds, [&](const auto& connectDevice) { return connectDevice.second == device; }) !=
            0)
            want(post, told);
    }
}

void Reconnector::want(WorkerState& post, bool missed) {
    post.missed = post.missed || missed;
    post.wanting = true;
    if (!_stopped && !post.caller.joinable())
        post.caller = std::jthread([this, &post](const std::stop_token& stop) { keep(post, stop); });
    _wanted.notify_all();
}

void Reconnector::keep(WorkerState& post, const std::stop_token& stop) {
    constexpr auto shortestPause = 100ms;
    system::useShortTimeSlice();
    std::unique_lock lock(_mutex);
    for (auto pause = shortestPause; _wanted.wait(lock, stop, [&] { return post.wanting; }) && !_stopped;) {
        const auto began = std::chrono::steady_clock::now();
        post.wanting = false;
        lock.unlock();
        std::string failure;
        try {
            fill(post, stop);
        } catch (const std::runtime_error& error) {
            failure = error.what();
        }
        lock.lock();
        const bool filled = failure.empty();
        post.failure = std::move(failure);
        ++post.attempts;
        _wanted.notify_all();
        if (post.added && post.attempts == 1 && post.deviceIds.empty())
            return;
        post.wanting = post.wanting || !filled;
        pause = filled ? shortestPause : std::min(2 * pause, 2000ms);
        _wanted.wait_until(lock, stop, began + pause, [] { return false; });
    }
}

/// Whether the filter takes it beside the devices that the grid has.
bool Reconnector::passes(const protocol::DeviceInfo& info) {
    std::vector<protocol::DeviceInfo> all{info};
    for (const plan::Member& member : _engine.members()) {
        if (member.lost.empty())
            all.push_back(member.info);
    }
    return settings::DeviceFilter(_connector._gridContext->settings).select(all).size() == all.size();
}

void Reconnector::fill(WorkerState& post, const std::stop_token& stop) {
    WorkerEndpoint& endpoint = *post.endpoint;
    endpoint.reach(stop);
    const auto isConnected = [&](std::size_t index) {
        const std::lock_guard lock(_mutex);
        return post.deviceIds.contains(index);
    };
    std::exception_ptr failure; // of one device, which must not keep the others out
    for (std::size_t index = 0; index < endpoint.devices().size(); ++index) {
        try {
            if (!isConnected(index) && passes(endpoint.devices()[index]))
                connectDevice(post, index);
        } catch (const std::runtime_error&) {
            failure = std::current_exception();
        }
    }
    if (failure)
        std::rethrow_exception(failure);
}

void Reconnector::connectDevice(WorkerState& post, std::size_t index) {
    WorkerEndpoint& endpoint = *post.endpoint;
    WorkerEndpoint::Admission admission = endpoint.admit(index, 0);
    const std::lock_guard joining(_joining);
    const std::vector<plan::Member> members = _engine.members();
    const protocol::DeviceId id{members.size()};
    const std::size_t links = 1 + std::ranges::count(members, false, &plan::Member::gone);
    const Connections connections{_connector._gridContext,
                                  {endpoint.open(std::move(admission), endpoint.devices()[index], id, links)}};
    {
        const std::lock_guard lock(_mutex);
        post.deviceIds[index] = id;
        if (std::exchange(post.missed, false))
            system::remark(endpoint.devices()[index].label() + " has joined");
    }
    _engine.join(connections, _onJoining);
}

std::vector<protocol::DeviceId> Reconnector::add(const std::string& worker) {
    const std::lock_guard adding(_adding);
    WorkerEndpoint endpoint(*_connector._gridContext, worker);
    if (endpoint.isLocal())
        throw ArgumentError("this process's own devices can join a grid only as it opens");
    std::unique_lock lock(_mutex);
    if (std::ranges::any_of(_workers,
                            [&](const WorkerState& post) { return post.endpoint->name() == endpoint.name(); }))
        throw ArgumentError(fmt::format("the worker {} is one of the grid's already", endpoint.name()));
    lock.unlock();
    _connector._gridContext->key(endpoint.isHere());
    endpoint.reach();
    if (std::ranges::none_of(endpoint.devices(), [this](const protocol::DeviceInfo& info) { return passes(info); }))
        throw DeviceError(settings::DeviceFilter(_connector._gridContext->settings).explainEmpty(endpoint.devices()));

    lock.lock();
    WorkerState& post =
        _workers.emplace_back(WorkerState{&_connector._endpoints.emplace_back(std::move(endpoint)), true});
    want(post, false);
    _wanted.wait(lock, [&] { return post.attempts > 0; });
    if (post.deviceIds.empty()) { // so the worker is not called again, and may be added again
        const std::string failure = fmt::format("worker {}: {}", post.endpoint->name(), post.failure);
        _connector._endpoints.remove_if([&](const WorkerEndpoint& one) { return &one == post.endpoint; });
        _workers.pop_back(); // its caller has let go of the lock for good
        throw ConnectionError(failure);
    }
    std::vector<protocol::DeviceId> ids;
    ids.reserve(post.deviceIds.size());
    for (const auto& [index, id] : post.deviceIds)
        ids.push_back(id);
    return ids;
}

} // namespace jcl::engine
