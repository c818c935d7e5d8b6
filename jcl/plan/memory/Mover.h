#pragma once

#include <jcl/plan/memory/Router.h>

namespace jcl::plan {

/// Why bytes are fetched.
struct FetchReason {
    Owner owner;
    std::size_t receivers = 1; ///< How many devices will want the bytes. Several may pass them on in pieces.
    bool repartitions = false; ///< The transfer is due to balancing, and is counted separately.
};

/// Issues the transfers for the bytes that a window lacks: within its device, from a peer, or via the client.
class Mover {
public:
    Mover(Schedule& schedule, WindowTable& table, const Peers& peers, Router router)
        : _schedule(schedule), _windows(table), _peers(peers), _router(std::move(router)) {}

    /// Copies what `destination` lacks of the bytes. Returns the cause if some are spoiled.
    FailurePointer fetch(Window& destination, const StridedSet& bytes, FetchReason reason);

    /// Copies between two windows of one location. The caller must update the directory.
    void copy(Window& source, Interval bytes, Window& destination, std::uint64_t at, Owner owner,
              const protocol::Box& box = {});

    /// The same for rows, of which both sides have as many, and as long. Rows that lie packed may be given as one.
    void copy(Window& source, const Strided& from, Window& destination, const Strided& to, Owner owner);

    /// Like `copy`, between a window of the client's, where the bytes lie packed, and a device's.
    InstructionId uploadFrom(Window& host, Interval packed, Window& destination, const Strided& bytes,
                             const FetchReason& reason);
    void downloadTo(Window& source, const Strided& bytes, Window& host, Interval packed, Owner owner);

    /// Like `copy`, between two devices that are peers.
    void pass(Window& source, const Strided& from, Window& destination, const Strided& to, const FetchReason& reason);

    /// Issues an instruction that fails unless the bytes equal all of `expected`. Both windows are the client's.
    void compare(Window& source, Interval bytes, Window& expected, Owner owner);

    /// For tests: overwrites the stale bytes of a device's window.
    void poison(Window& window, Owner owner);

private:
    Copy copyFor(const Window& source, Interval bytes, const Window& destination, std::uint64_t at,
                 PendingInstruction& pending);
    struct Move {
        Window* source; // null for a fill
        FillPattern fillPattern;
        Strided bytes;
    };

    [[nodiscard]] bool spreads(const Window& destination, const StridedSet& bytes, std::size_t receivers);
    /// Adds a move from the router's choice of holder for each run of bytes that `destination` lacks.
    FailurePointer findSources(Window& destination, const Strided& bytes, const FetchReason& reason,
                               std::vector<Move>& moves);
    /// Chooses the route: a fill, a copy within the location, a transfer between peers, or through the client.
    void carry(const Move& move, Window& destination, const FetchReason& reason);
    void transfer(Window& source, Window& destination, const Strided& bytes, const FetchReason& reason);
    void fill(const std::string& fillPattern, Window& destination, const Strided& bytes, Owner owner);
    void upload(Window& destination, const Strided& bytes, const FetchReason& reason);
    void download(Window& source, const Strided& bytes, Owner owner);

    [[nodiscard]] std::vector<Strided> asWritten(const Window& source, const Strided& bytes) const;

    Schedule& _schedule;
    WindowTable& _windows;
    const Peers& _peers;
    Router _router;
};

} // namespace jcl::plan
