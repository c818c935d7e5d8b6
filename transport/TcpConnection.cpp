#include <transport/TcpConnection.h>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <set>

namespace jcl::transport {
namespace {

struct OpenConnections {
    std::mutex mutex;
    std::set<const TcpConnection*> all;
};

OpenConnections& openConnections() {
    static auto* const registry = new OpenConnections(); // other threads may use it during the exit
    return *registry;
}

/// 0 unless it is a socket.
ino_t inodeOf(int descriptor) {
    struct stat status{};
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

} // namespace

TcpConnection::TcpConnection(int descriptor) : _descriptor(descriptor), _inode(inodeOf(descriptor)) {
    [[maybe_unused]] static const int registered =
        pthread_atfork([] { openConnections().mutex.lock(); }, [] { openConnections().mutex.unlock(); },
                       [] {
                           for (const TcpConnection* connection : openConnections().all) {
                               if (connection->isOpen())
                                   close(connection->_descriptor);
                           }
                           openConnections().mutex.unlock();
                       });
    const std::lock_guard lock(openConnections().mutex);
    openConnections().all.insert(this);
}

TcpConnection::~TcpConnection() {
    const std::lock_guard lock(openConnections().mutex);
    openConnections().all.erase(this);
}

bool TcpConnection::isOpen() const {
    return _inode != 0 && inodeOf(_descriptor) == _inode;
}

std::optional<TcpConnection::Health> TcpConnection::health() const {
    tcp_info info{};
    socklen_t size = sizeof info;
    if (!isOpen() || getsockopt(_descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
        return std::nullopt;
    return Health{std::chrono::milliseconds(info.tcpi_last_data_recv), info.tcpi_retransmits};
}

} // namespace jcl::transport
