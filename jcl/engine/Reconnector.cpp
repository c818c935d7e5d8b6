#include <jcl/engine/Reconnector.h>

#include <jcl/settings/DeviceFilter.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Remark.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::engine {

using namespace std::chrono_literals;

Reconnector::Reconnector(Engine& engine, Connector connector, Engine::Joining joining)
    : _engine(engine), _connector(std::move(connector)), _onJoining(std::move(joining)),
      _firstWorkers(_connector._endpoints.size()) {
    for (WorkerEndpoint& endpoint : _connector._endpoints) {
        if (endpoint.inProcess())
            continue;
        WorkerState& state = _workers.emplace_back(WorkerState{&endpoint});
        if (const auto found = _connector._deferrals.find(&endpoint); found != _connector._deferrals.end())
            state.deferral = found->second;
        _joiners += state.isJoining() ? 1 : 0;
        for (protocol::DeviceId id; id.value < _connector._origins.size(); ++id.value) {
            if (const auto [origin, index] = _connector._origins[id.value]; origin == &endpoint)
                state.deviceIds[index] = id;
        }
    }
}

void Reconnector::start() {
    const std::vector<plan::Member> members = _engine.members();
    {
        const std::lock_guard lock(_mutex);
        for (WorkerState& state : _workers) {
            if (!state.thread.joinable() && (state.deferral || state.endpoint->devices().empty()))
                requestAttempt(state, !state.deferral);
        }
    }
    for (protocol::DeviceId id; id.value < members.size(); ++id.value) {
        if (members[id.value].lost)
            lost(id);
    }
}

void Reconnector::stop() {
    {
        const std::lock_guard lock(_mutex);
        _stopped = true;
    }
    for (WorkerState& state : _workers)
        state.thread.request_stop();
    for (WorkerState& state : _workers)
        state.thread = {};
}

bool Reconnector::hasDeferred() {
    const std::lock_guard lock(_mutex);
    return std::ranges::any_of(_workers, &WorkerState::isDeferred);
}

void Reconnector::joinDeferred() {
    if (!hasDeferred())
        return;
    std::unique_lock lock(_mutex);
    _defers = false;
    _changed.notify_all();
    _changed.wait(lock, [this] { return std::ranges::none_of(_workers, &WorkerState::isDeferred); });
}

void Reconnector::lost(protocol::DeviceId device, bool told) {
    const std::lock_guard lock(_mutex);
    _defers = false;
    _changed.notify_all();
    for (WorkerState& state : _workers) {
        if (std::erase_if(state.deviceIds, [&](const auto& entry) { return entry.second == device; }) != 0)
            requestAttempt(state, told);
    }
}

void Reconnector::requestAttempt(WorkerState& state, bool missed) {
    state.missed = state.missed || missed;
    state.attemptDue = true;
    if (!_stopped && !state.thread.joinable())
        state.thread = std::jthread([this, &state](const std::stop_token& stop) { retryLoop(state, stop); });
    _changed.notify_all();
}

void Reconnector::retryLoop(WorkerState& state, const std::stop_token& stop) {
    constexpr auto shortestPause = 100ms;
    system::useShortTimeSlice();
    std::unique_lock lock(_mutex);
    _changed.wait_for(lock, stop, state.deferral.value_or(0s), [this] { return !_defers; });
    for (auto pause = shortestPause; _changed.wait(lock, stop, [&] { return state.attemptDue; }) && !_stopped;) {
        const auto began = std::chrono::steady_clock::now();
        state.attemptDue = false;
        lock.unlock();
        std::string failure;
        try {
            connectMissing(state, stop);
        } catch (const std::runtime_error& error) {
            failure = error.what();
        }
        lock.lock();
        const bool succeeded = failure.empty();
        if (!succeeded && state.isDeferred() && !_stopped && !std::exchange(state.missed, true))
            warnOfUnavailable(failure);
        state.failure = std::move(failure);
        _joiners -= state.isJoining() ? 1 : 0;
        ++state.attempts;
        _changed.notify_all();
        if (state.added && state.attempts == 1 && state.deviceIds.empty())
            return;
        state.attemptDue = state.attemptDue || !succeeded;
        pause = succeeded ? shortestPause : std::min(2 * pause, 2000ms);
        _changed.wait_until(lock, stop, began + pause, [] { return false; });
    }
}

/// Whether the device filter accepts the device in addition to the grid's present members.
bool Reconnector::passes(const protocol::DeviceInfo& info) {
    std::vector<protocol::DeviceInfo> all{info};
    for (const plan::Member& member : _engine.members()) {
        if (member.isPresent())
            all.push_back(member.info);
    }
    return settings::DeviceFilter(_connector._gridContext->settings).select(all).size() == all.size();
}

void Reconnector::connectMissing(WorkerState& state, const std::stop_token& stop) {
    WorkerEndpoint& endpoint = *state.endpoint;
    endpoint.reach(stop);
    const auto isConnected = [&](std::size_t index) {
        const std::lock_guard lock(_mutex);
        return state.deviceIds.contains(index);
    };
    std::string failure; // of one device, which must not keep the others out
    for (std::size_t index = 0; index < endpoint.devices().size(); ++index) {
        try {
            if (!isConnected(index) && passes(endpoint.devices()[index]))
                connectDevice(state, index);
        } catch (const std::runtime_error& error) {
            failure = fmt::format("{}: {}", endpoint.devices()[index].label(), error.what());
        }
    }
    if (!failure.empty())
        throw ConnectionError(failure);
}

void Reconnector::connectDevice(WorkerState& state, std::size_t index) {
    WorkerEndpoint& endpoint = *state.endpoint;
    const std::size_t links = std::max(1 + _engine.present().size(), _firstWorkers);
    const Connections connections{_connector._gridContext,
                                  {endpoint.open(endpoint.admit(index, 0), endpoint.devices()[index], links)}};
    const std::lock_guard joining(_joining);
    if (!passes(endpoint.devices()[index])) // another worker may have taken the last place
        return;
    const protocol::DeviceId id{_engine.members().size()};
    {
        const std::lock_guard lock(_mutex);
        state.deviceIds[index] = id;
        if (std::exchange(state.missed, false))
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
                            [&](const WorkerState& state) { return state.endpoint->name() == endpoint.name(); }))
        throw ArgumentError(fmt::format("the worker {} is one of the grid's already", endpoint.name()));
    lock.unlock();
    _connector._gridContext->key(endpoint.isLoopback());
    endpoint.reach();
    if (std::ranges::none_of(endpoint.devices(), [this](const protocol::DeviceInfo& info) { return passes(info); }))
        throw DeviceError(settings::DeviceFilter(_connector._gridContext->settings).explainEmpty(endpoint.devices()));

    lock.lock();
    WorkerState& state =
        _workers.emplace_back(WorkerState{&_connector._endpoints.emplace_back(std::move(endpoint)), true});
    requestAttempt(state, false);
    _changed.wait(lock, [&] { return state.attempts > 0; });
    if (state.deviceIds.empty()) { // so the worker is not contacted again, and may be added again
        const std::string failure = state.failure;
        _connector._endpoints.remove_if([&](const WorkerEndpoint& one) { return &one == state.endpoint; });
        _workers.pop_back(); // its thread has released the lock for good
        throw ConnectionError(failure);
    }
    std::vector<protocol::DeviceId> ids;
    ids.reserve(state.deviceIds.size());
    for (const auto& [index, id] : state.deviceIds)
        ids.push_back(id);
    lock.unlock();
    _engine.awaitPeers();
    return ids;
}

} // namespace jcl::engine
