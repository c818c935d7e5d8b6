#pragma once

#include <jcl/protocol/Message.h>
#include <transport/Reactor.h>

namespace jcl::worker {

/// Sends an executor's completions to its client. While many instructions are pending, completions are batched for up
/// to 4 ms, since a message costs more than a short instruction. Thread-safe. It must outlive the reactor.
class Reporter {
public:
    using Sender = std::function<void(protocol::Completions)>;

    Reporter(transport::Reactor& reactor, Sender send) : _reactor(reactor), _send(std::move(send)) {}

    /// Counts instructions that the client has sent. Throws if too many would then be pending.
    void expect(std::size_t instructions);

    /// Returns whether none is pending any more.
    bool report(std::vector<protocol::Completion> completions);

private:
    void flush();

    transport::Reactor& _reactor;
    const Sender _send;
    std::mutex _mutex;
    std::size_t _pending = 0;
    std::vector<protocol::Completion> _held;
    bool _flushScheduled = false;
};

} // namespace jcl::worker
