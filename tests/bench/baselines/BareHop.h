#pragma once

#include <jcl/cli/bench/Route.h>

#include <memory>
#include <string>

namespace jcl::benchmarks {

/// The least that a remote device can cost: one ZeroMQ request with CURVE to another process on loopback, which runs
/// it with hand-written OpenCL and replies. Both ends block, and neither spins. Launches travel in one batch.
class BareHop : public cli::Route {
public:
    /// The flag with which this program becomes the server. The device's name follows it.
    static constexpr const char* serverFlag = "--serve-hop";

    /// Prints an address and a public key, and answers requests until the process is killed.
    [[noreturn]] static void serve(const std::string& deviceName);

    /// Starts a server for that device, which lives as long as this object.
    explicit BareHop(const std::string& deviceName);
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
