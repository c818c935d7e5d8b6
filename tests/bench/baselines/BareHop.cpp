#include <tests/bench/baselines/BareHop.h>

#include <jcl/system/Cores.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/Subprocess.h>

#include <fmt/core.h>
#include <zmq.hpp>

#include <array>
#include <stdexcept>
#include <utility>

namespace jcl::benchmarks {
namespace {

/// Carried out in this order. The reply is the word, if it was read.
struct Request {
    std::uint32_t writes = 0;
    std::uint32_t value = 0;
    std::uint32_t launches = 0;
    std::uint32_t reads = 0;
};

/// Gives the socket a new secret key, and returns the public one.
std::string makeKeys(zmq::socket_t& socket) {
    std::array<char, 41> publicKey{};
    std::array<char, 41> secretKey{};
    if (zmq_curve_keypair(publicKey.data(), secretKey.data()) != 0)
        throw zmq::error_t();
    socket.set(zmq::sockopt::curve_secretkey, secretKey.data());
    return publicKey.data();
}

template <class T> T receive(zmq::socket_t& socket) {
    T value{};
    const zmq::mutable_buffer into(&value, sizeof value);
    if (!system::spinUntil([&] { return socket.recv(into, zmq::recv_flags::dontwait).has_value(); },
                           std::chrono::milliseconds(1)) &&
        !socket.recv(into))
        throw std::runtime_error("the bare hop's server does not answer");
    return value;
}

} // namespace

struct BareHop::State {
    explicit State(const std::vector<std::string>& arguments) : server(arguments) {}

    Subprocess server;
    zmq::context_t context{};
    zmq::socket_t socket{context, zmq::socket_type::dealer};
    Request pending = {};
};

void BareHop::serve(const std::string& deviceName, const std::string& host) {
    NativeDevice device(deviceName);
    zmq::context_t context;
    zmq::socket_t socket(context, zmq::socket_type::dealer);
    socket.set(zmq::sockopt::curve_server, true);
    const std::string publicKey = makeKeys(socket);
    socket.bind("tcp://" + host + ":*");
    fmt::print("{}\n{}\n", socket.get(zmq::sockopt::last_endpoint), publicKey);

    for (;;) {
        const auto request = receive<Request>(socket);
        if (request.writes != 0)
            device.write(request.value);
        for (std::uint32_t i = 0; i < request.launches; ++i)
            device.launch();
        std::uint32_t reply = 0;
        if (request.reads != 0)
            reply = device.read();
        else
            device.finish();
        socket.send(zmq::const_buffer(&reply, sizeof reply));
    }
}

BareHop::BareHop(const std::string& deviceName, const test::Network& network, std::size_t host) {
    {
        const test::Namespace::Visit there = network.visit(host);
        _state =
            std::make_unique<State>(std::vector<std::string>{serverFlag, deviceName, test::Network::address(host)});
    }
    zmq::socket_t& socket = _state->socket;
    const std::string address = _state->server.readLine();
    socket.set(zmq::sockopt::curve_serverkey, _state->server.readLine());
    socket.set(zmq::sockopt::curve_publickey, makeKeys(socket));
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvtimeo, 20'000);
    socket.connect(address);
}

BareHop::~BareHop() = default;

void BareHop::write(std::uint32_t value) {
    _state->pending = {.writes = 1, .value = value}; // Whatever earlier launches would add is overwritten.
}

void BareHop::launch() {
    ++_state->pending.launches;
}

void BareHop::finish() {
    send();
}

std::uint32_t BareHop::read() {
    _state->pending.reads = 1;
    return send();
}

std::uint32_t BareHop::send() {
    const Request request = std::exchange(_state->pending, {});
    _state->socket.send(zmq::const_buffer(&request, sizeof request));
    return receive<std::uint32_t>(_state->socket);
}

} // namespace jcl::benchmarks
