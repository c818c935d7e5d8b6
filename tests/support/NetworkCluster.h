#pragma once

#include <jcl/launch/LocalCluster.h>
#include <tests/support/Network.h>

namespace jcl::test {

/// Workers on a `Network`: worker i is host i, and the client is the last. While it lives, the thread that made it is
/// on the client's host, so that the grids which it opens are too.
class NetworkCluster {
public:
    /// The first `near` workers are on the client's host instead.
    explicit NetworkCluster(const std::vector<launch::WorkerSetup>& workers, std::size_t near = 0)
        : _near(near), _client(workers.size()), _network(_client + 1), _visit(_network.visit(_client)),
          _setups(workers), _current(workers.size()) {
        for (std::size_t i = 0; i < workers.size(); ++i)
            start(i);
        _options = _cluster.options();
    }

    /// Starts the host's worker again, once the last has ended.
    void start(std::size_t host) {
        launch::WorkerSetup setup = _setups.at(host);
        const std::size_t place = host < _near ? _client : host;
        setup.host = Network::address(place);
        setup.port = host < _near ? 7420 + (1000 * host) : 7420;
        const Namespace::Visit there = _network.visit(place);
        _current[host] = &_cluster.add(setup);
    }

    [[nodiscard]] const launch::WorkerProcess& worker(std::size_t host) const { return *_current.at(host); }

    [[nodiscard]] const Network& network() const { return _network; }

    /// The client's host.
    [[nodiscard]] std::size_t client() const { return _client; }

    /// The settings with which `Grid::open` reaches the workers.
    [[nodiscard]] Options options() const { return _options; }

private:
    std::size_t _near;
    std::size_t _client;
    Network _network;
    Namespace::Visit _visit;
    launch::LocalCluster _cluster;
    std::vector<launch::WorkerSetup> _setups;
    std::vector<const launch::WorkerProcess*> _current;
    Options _options;
};

} // namespace jcl::test
