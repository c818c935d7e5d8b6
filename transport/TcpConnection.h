#pragma once

#include <chrono>
#include <optional>

#include <sys/types.h>

namespace jcl::transport {

/// A TCP connection of ZeroMQ's, which may close it at any time.
///
/// A forked child does not get it, so the peer learns at once when this process ends.
class TcpConnection {
public:
    explicit TcpConnection(int descriptor);
    TcpConnection(const TcpConnection&) = delete;
    TcpConnection& operator=(const TcpConnection&) = delete;
    ~TcpConnection();

    /// What the kernel knows, which goes on receiving while this process is suspended.
    struct Health {
        std::chrono::milliseconds silence; ///< Since data last arrived.
        unsigned retransmissions;          ///< In a row. A peer that merely does not read causes none.
    };
    /// None if it is closed.
    [[nodiscard]] std::optional<Health> health() const;

private:
    [[nodiscard]] bool isOpen() const;

    const int _descriptor;
    const ino_t _inode; // tells it from a later file with the same descriptor
};

} // namespace jcl::transport
