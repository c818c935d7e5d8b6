#pragma once

#include <jcl/protocol/Message.h>

#include <functional>

namespace jcl::engine {

/// The way to one executor. Every instruction that is sent ends in one completion, also when the executor is lost.
class Link {
public:
    /// Is called on the link's threads, and never from within `send`.
    struct Listener {
        std::function<void(std::vector<protocol::Completion>)> ended;
        /// Comes before the completions that fail on its account.
        std::function<void(const std::string& reason, bool crashed)> lost;
        /// Its worker is about to stop.
        std::function<void()> leaving;
        /// The executor's connection to that peer has broken.
        std::function<void(protocol::DeviceId peer)> peerDisconnected;

        std::function<void(const protocol::Load&)> loaded;
    };

    virtual ~Link() = default;

    /// Precedes the first `send`.
    virtual void start(Listener listener) = 0;

    /// Does not block.
    virtual void send(protocol::Batch batch) = 0;

    /// Ends the executor, if it is a process of its own. `lost` then comes with that reason. Does not block.
    virtual void dismiss(const std::string& /*reason*/) {}

    /// Once it returns, the listener is not called and the client's memory is not touched.
    virtual void close() = 0;
};

} // namespace jcl::engine
