#pragma once

#include <jcl/protocol/Status.h>
#include <transport/Address.h>

#include <functional>
#include <memory>

namespace jcl::worker {

/// A read-only HTTP server that shows a worker's status to anybody who can connect.
class StatusServer {
public:
    /// `status` is called on the server's threads. Throws SettingsError if the server cannot listen.
    StatusServer(const transport::Address& address, std::function<protocol::WorkerStatus()> status);
    StatusServer(const StatusServer&) = delete;
    StatusServer& operator=(const StatusServer&) = delete;
    ~StatusServer();

    [[nodiscard]] const std::string& url() const { return _url; }

private:
    struct State;
    std::unique_ptr<State> _state;
    std::string _url;
};

} // namespace jcl::worker
