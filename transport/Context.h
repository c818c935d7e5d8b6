#pragma once

#include <transport/Reactor.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace zmq {
class context_t; // NOLINT(readability-identifier-naming): not ours
} // namespace zmq

namespace jcl::transport {

class Socket;

/// A process's ZeroMQ context, with its threads and the authentication of incoming connections.
///
/// Lane 0 is for control messages. Each further lane is for one stripe of bulk data, with an I/O thread and a reactor
/// of its own. Every socket must be destroyed before its context.
class Context {
public:
    explicit Context(std::size_t stripes);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    [[nodiscard]] std::size_t stripes() const { return _reactors.size() - 1; }
    [[nodiscard]] Reactor& reactor(std::size_t lane = 0) { return *_reactors.at(lane); }

    /// The number of stripes that suits a process with this many cores.
    static std::size_t stripesFor(std::size_t cores);

private:
    friend Socket;
    using Credential = std::function<std::string(std::string_view user)>;
    struct Admission {
        Credential credential;
        bool once;
        std::set<std::string, std::less<>> admitted = {};
    };

    /// Returns a new ZAP domain, which admits a user only with their credential, and with `once` only one time.
    std::string admit(Credential credential, bool once);
    bool admits(const std::string& domain, std::string_view user, std::string_view credential);
    void authenticate(std::span<const std::span<const std::byte>> request);

    // The reactors outlive ZeroMQ, which posts to them when it releases a frame.
    std::vector<std::unique_ptr<Reactor>> _reactors;
    std::unique_ptr<zmq::context_t> _zmq;
    std::mutex _mutex;
    std::map<std::string, Admission> _admissions;
    std::once_flag _authenticating;
    std::unique_ptr<Socket> _authenticator;
};

} // namespace jcl::transport
