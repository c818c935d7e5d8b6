#pragma once

#include <jcl/plan/memory/Router.h>

namespace jcl::plan {

/// Why bytes are fetched.
struct FetchReason {
    Owner owner;
    std::size_t receivers =
        1; ///< The devices that will want them. For several, they come in pieces that can be passed on.
    bool repartitions = false; ///< It is the price of balancing, and is counted apart.
};

/// Brings the bytes that a window lacks: from its own device, from a peer, or else from or through the client.
class Mover {
public:
    Mover(Schedule& schedule, WindowTable& table, const Peers& peers, Router router)
        : _schedule(schedule), _table(table), _peers(peers), _router(std::move(router)) {}

    /// Copies what `destination` lacks of the bytes. Returns the cause if some are spoiled.
    FailurePointer fetch(Window& destination, const IntervalSet& bytes, FetchReason reason);

    /// Copies between two windows of one device, or of the client. The directory is the caller's to change.
    void copy(Window& source, Interval bytes, Window& destination, std::uint64_t at, Owner owner,
              const protocol::Box& box = {});

    /// Overwrites the bytes of a device's window that are not the latest.
    void poison(Window& window, Owner owner);

private:
    struct Move {
        Window* source; // null for a filling
        FillPattern fillPattern;
        Interval bytes;
    };

    [[nodiscard]] bool spreads(const Window& destination, const IntervalSet& bytes, std::size_t receivers);
    FailurePointer route(Window& destination, Interval bytes, const FetchReason& reason, std::vector<Move>& moves);
    void carry(const Move& move, Window& destination, const FetchReason& reason);
    void fill(const std::string& fillPattern, Window& destination, Interval bytes, Owner owner);
    void upload(Window& destination, Interval bytes, const FetchReason& reason);
    void download(Window& source, Interval bytes, Owner owner);
    void pass(Window& source, Window& destination, Interval bytes, const FetchReason& reason);
    [[nodiscard]] std::vector<Interval> asWritten(const Window& source, Interval bytes) const;

    Schedule& _schedule;
    WindowTable& _table;
    const Peers& _peers;
    Router _router;
};

} // namespace jcl::plan
