#pragma once

#include <chrono>
#include <optional>

#include <sys/types.h>

namespace jcl::transport {

/// A view of a TCP connection that ZeroMQ owns, and may close at any time.
///
/// A forked child closes its copy of the descriptor, so that the peer learns at once when this process ends.
class TcpConnection {
public:
    explicit TcpConnection(int descriptor);
    TcpConnection(const TcpConnection&) = delete;
    TcpConnection& operator=(const TcpConnection&) = delete;
    ~TcpConnection();

    /// The Linux kernel's statistics. The kernel keeps receiving while this process is suspended.
    struct Health {
        std::chrono::milliseconds silence; ///< Since data last arrived.
        unsigned retransmissions;          ///< In a row. A peer that merely does not read causes none.
    };
    /// None if the connection is closed.
    [[nodiscard]] std::optional<Health> health() const;

private:
    [[nodiscard]] bool isOpen() const;

    const int _descriptor;
    const ino_t _inode; // distinguishes the socket from a later file with the same descriptor
};

} // namespace jcl::transport
