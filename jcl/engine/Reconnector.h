#pragma once

#include <jcl/engine/Connector.h>
#include <jcl/engine/Engine.h>

#include <thread>

namespace jcl::engine {

/// Brings workers into a running grid: those that were absent or lost, as soon as they answer, and those that are
/// added. Thread-safe.
class Reconnector {
public:
    /// Takes over the connector, all of whose devices have joined the engine.
    Reconnector(Engine& engine, Connector connector, Engine::Joining joining);

    /// Begins to call the workers that are missing. The engine must tell it of losses by now.
    void start();
    /// It calls the engine no more once this returns.
    void stop();

    /// Does not block, or call the engine. If the user has been `told`, the worker's return is told too.
    void lost(protocol::DeviceId device, bool told = true);

    /// Returns the ids of the worker's devices. Throws if it does not answer, or has none for the grid.
    std::vector<protocol::DeviceId> add(const std::string& worker);

private:
    struct WorkerState {
        WorkerEndpoint* endpoint;
        bool added = false; // it is given up if its first attempt seats nobody
        std::map<std::size_t, protocol::DeviceId> deviceIds =
            {}; // of its devices that are not lost, by their index there
        bool wanting = false;
        bool missed = false; // by the user
        std::size_t attempts = 0;
        std::string failure = {}; // of the last
        std::jthread caller = {};
    };

    void want(WorkerState& post, bool missed);
    void keep(WorkerState& post, const std::stop_token& stop);
    void fill(WorkerState& post, const std::stop_token& stop);
    void connectDevice(WorkerState& post, std::size_t index);
    [[nodiscard]] bool passes(const protocol::DeviceInfo& info);

    Engine& _engine;
    Connector _connector;
    const Engine::Joining _onJoining;
    std::mutex _adding;  // taken first
    std::mutex _joining; // then this one, and then the engine's
    std::mutex _mutex;   // last
    std::condition_variable_any _wanted;
    std::list<WorkerState> _workers;
    bool _stopped = false;
};

} // namespace jcl::engine
