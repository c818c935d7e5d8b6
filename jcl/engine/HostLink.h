#pragma once

#include <jcl/engine/Link.h>
#include <jcl/engine/SnapshotStore.h>
#include <jcl/system/TaskPool.h>

#include <optional>

namespace jcl::engine {

/// Runs the fills, copies and searches within the client's own memory, in order, on a thread of its own.
class HostLink {
public:
    /// So many bytes are copied in the time that another thread takes to wake.
    static constexpr std::uint64_t briefBytes = 256 << 10;

    HostLink(std::shared_ptr<SnapshotStore> store, Link::Listener listener)
        : _store(std::move(store)), _listener(std::move(listener)) {}

    /// Returns the completion if the instruction was brief and has run on this thread. The listener is then not called.
    std::optional<protocol::Completion> run(protocol::Instruction instruction);
    /// Runs `work` on the link's thread, and then reports the instruction `grant` as ended.
    void take(protocol::InstructionId grant, std::function<void()> work);
    void close() { _thread.reset(); }

private:
    const std::shared_ptr<SnapshotStore> _store;
    const Link::Listener _listener;
    std::optional<system::TaskPool> _thread{1};
};

} // namespace jcl::engine
