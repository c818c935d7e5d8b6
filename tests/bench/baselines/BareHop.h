#pragma once

#include <jcl/cli/bench/Route.h>
#include <tests/support/Network.h>

#include <memory>
#include <string>

namespace jcl::benchmarks {

/// The least that a remote device can cost: one ZeroMQ request with CURVE to another process, which runs it with
/// hand-written OpenCL and replies. Both ends poll for a millisecond before they block. Launches travel in one batch.
class BareHop : public cli::Route {
public:
    /// The flag with which this program becomes the server. The device's name and the host follow it.
    static constexpr const char* serverFlag = "--serve-hop";

    /// Prints an address and a public key, and answers requests until the process is killed.
    [[noreturn]] static void serve(const std::string& deviceName, const std::string& host);

    /// Starts a server for that device on a host of the network, which lives as long as this object.
    BareHop(const std::string& deviceName, const test::Network& network, std::size_t host);
    ~BareHop() override;

    void write(std::uint32_t value) override;
    void launch() override;
    void finish() override;
    std::uint32_t read() override;

private:
    struct State;
    std::uint32_t send();

    std::unique_ptr<State> _state;
};

} // namespace jcl::benchmarks
