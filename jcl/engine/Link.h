#pragma once

#include <jcl/protocol/Message.h>

#include <functional>

namespace jcl::engine {

/// The client's connection to one executor. Each instruction sent gets one completion, even if the executor is lost.
class Link {
public:
    /// Its functions are called on the link's threads or from `poll`, and never from within `send`.
    struct Listener {
        std::function<void(std::vector<protocol::Completion>)> ended;
        /// Called before the completions that fail because of the loss.
        std::function<void(const std::string& reason, bool crashed)> lost;
        /// The executor's worker is about to stop.
        std::function<void()> leaving;
        /// The executor's connection to that peer has broken.
        std::function<void(protocol::DeviceId peer)> peerDisconnected;
        /// The contention on the device has changed.
        std::function<void(const protocol::Load&)> loaded;
    };

    virtual ~Link() = default;

    /// Precedes the first `send`.
    virtual void start(Listener listener) = 0;

    /// Does not block.
    virtual void send(protocol::Batch batch) = 0;

    /// Between these, a thread calls `poll` to read the executor's answers itself. Several threads may.
    virtual void beginPolling() {}
    virtual void endPolling() {}
    virtual void poll() {}

    /// Ends the executor, if it is a process of its own. `lost` is then called with that reason. Does not block.
    virtual void dismiss(const std::string& /*reason*/) {}

    /// Once it returns, the listener is not called and the client's memory is not touched.
    virtual void close() = 0;
};

} // namespace jcl::engine
