#pragma once

#include <jcl/engine/Link.h>
#include <jcl/executor/TaskPool.h>

#include <optional>

namespace jcl::engine {

/// Runs the fills and copies within the client's own memory, in order, on a thread of its own.
class HostLink final : public Link {
public:
    void start(Listener listener) override { _listener = std::move(listener); }
    void send(protocol::Batch batch) override;
    /// Takes a turn in the application's place.
    void take(protocol::InstructionId turn, std::function<void()> work);
    void close() override { _thread.reset(); }

private:
    Listener _listener;
    std::optional<executor::TaskPool> _thread{1};
};

} // namespace jcl::engine
