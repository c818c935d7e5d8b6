#include <tests/support/HeldPort.h>

#include <netinet/in.h>
#include <system_error>
#include <unistd.h>

namespace jcl::test {

HeldPort::HeldPort() : _socket(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int shared = 1; // as ZeroMQ's listeners are
    sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof place;
    auto* name = reinterpret_cast<sockaddr*>(&place);
    if (setsockopt(_socket, SOL_SOCKET, SO_REUSEADDR, &shared, sizeof shared) != 0 || bind(_socket, name, size) != 0 ||
        getsockname(_socket, name, &size) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot hold a port");
    _number = ntohs(place.sin_port);
}

HeldPort::~HeldPort() {
    close(_socket);
}

} // namespace jcl::test
