#include <transport/Context.h>

#include <transport/Key.h>
#include <transport/Socket.h>

#include <zmq.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace jcl::transport {
namespace {

std::string_view asText(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Bytes asBytes(std::string_view text) {
    return std::as_bytes(std::span(text));
}

} // namespace

Context::Context(std::size_t stripes) : _zmq(std::make_unique<zmq::context_t>(static_cast<int>(1 + stripes), 65535)) {
    // ZeroMQ allocates each frame anew. Freeing one large block raises glibc's mmap threshold, so that glibc reuses the
    // frames' memory instead of unmapping it and faulting it in again.
    void* volatile large = std::malloc(stripes > 0 ? 16 << 20 : 1);
    std::free(large);

    while (_reactors.size() <= stripes)
        _reactors.push_back(std::make_unique<Reactor>());
}

Context::~Context() {
    if (_authenticator)
        _authenticator->close();
}

std::size_t Context::stripesFor(std::size_t cores) {
    return std::clamp<std::size_t>(cores * 3 / 8, 2, 8); // each keeps a core busy at either end
}

std::string Context::admit(Credential credential, bool once) {
    // Without this handler a CURVE server admits every client. It is created only when the process first listens, since
    // ZeroMQ calls the application's rand() for such a socket.
    std::call_once(_authenticating, [this] {
        _authenticator = std::make_unique<Socket>(*this, Socket::Kind::Reply);
        _authenticator->bindInProcess("zeromq.zap.01");
        _authenticator->start([this](const Message& request) { authenticate(request.parts); });
    });
    const std::lock_guard lock(_mutex);
    std::string domain = std::to_string(_admissions.size());
    _admissions[domain] = {std::move(credential), once};
    return domain;
}

bool Context::admits(const std::string& domain, std::string_view user, std::string_view credential) {
    // Hashes are compared, so that the time taken tells nothing about the credential.
    static const Key salt = Key::generate();
    const std::lock_guard lock(_mutex);
    const auto found = _admissions.find(domain);
    return found != _admissions.end() &&
           salt.derive(found->second.credential(user)).secret() == salt.derive(credential).secret() &&
           (!found->second.once || found->second.admitted.emplace(user).second);
}

void Context::authenticate(std::span<const Bytes> request) {
    // ZAP: version, request id, domain, address, identity, mechanism, then the credentials, of which the first
    // names the user and the last is secret.
    const bool admitted =
        request.size() > 6 && admits(std::string(asText(request[2])), asText(request[6]), asText(request.back()));
    const std::array reply{request[0], request[1], asBytes(admitted ? "200" : "400"), Bytes(), Bytes(), Bytes()};
    _authenticator->send(reply);
}

} // namespace jcl::transport
