#pragma once

#include <jcl/engine/Connector.h>
#include <jcl/engine/Engine.h>

#include <atomic>
#include <thread>

namespace jcl::engine {

/// Brings workers into a running grid: those that were absent or lost, as soon as they answer, and those that are
/// added. Deferred devices join after their deferral, or as soon as a member is lost. Thread-safe.
class Reconnector {
public:
    /// Takes over the connector, all of whose devices have joined the engine.
    Reconnector(Engine& engine, Connector connector, Engine::Joining joining);

    /// Begins to contact the missing workers. From now on the engine must report losses through `lost`.
    void start();
    /// Once this returns, the reconnector no longer calls the engine.
    void stop();

    /// Does not block or call the engine. If the user was `told` of the loss, the worker's return is announced too.
    void lost(protocol::DeviceId device, bool told = true);

    /// Whether deferred devices have yet to be tried. Does not block or call the engine.
    [[nodiscard]] bool hasDeferred();
    /// Whether devices that were deferred by no time have yet to be tried.
    [[nodiscard]] bool isJoining() const { return _joiners > 0; }
    /// Waits until all deferred devices have joined or failed to.
    void joinDeferred();

    /// Returns the ids of the worker's devices. Throws if it does not answer, or has none for the grid.
    std::vector<protocol::DeviceId> add(const std::string& worker);

private:
    struct WorkerState {
        WorkerEndpoint* endpoint;
        bool added = false; // by `add`; it is given up if its first attempt connects no device
        std::map<std::size_t, protocol::DeviceId> deviceIds = {}; // of its devices that are not lost, by their index
        bool attemptDue = false;
        std::optional<Connector::Seconds> deferral = {}; // if its first attempt is for deferred devices
        bool missed = false;                             // the user was told of its absence
        std::size_t attempts = 0;
        std::string failure = {}; // of the last attempt
        std::jthread thread = {};

        [[nodiscard]] bool isDeferred() const { return deferral && attempts == 0; }
        [[nodiscard]] bool isJoining() const { return deferral == Connector::Seconds(0) && attempts == 0; }
    };

    void requestAttempt(WorkerState& state, bool missed);
    void retryLoop(WorkerState& state, const std::stop_token& stop);
    void connectMissing(WorkerState& state, const std::stop_token& stop);
    void connectDevice(WorkerState& state, std::size_t index);
    [[nodiscard]] bool passes(const protocol::DeviceInfo& info);

    Engine& _engine;
    Connector _connector;
    const Engine::Joining _onJoining;
    const std::size_t _firstWorkers;
    std::mutex _adding;  // taken first
    std::mutex _joining; // then this one, and then the engine's
    std::mutex _mutex;   // last
    std::condition_variable_any _changed;
    std::list<WorkerState> _workers;
    std::atomic<std::size_t> _joiners = 0; // the workers for which `isJoining` holds
    bool _defers = true;
    bool _stopped = false;
};

} // namespace jcl::engine
