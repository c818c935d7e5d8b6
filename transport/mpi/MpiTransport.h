#pragma once

#include <transport/Ranks.h>

namespace jcl::transport {

/// This process's connection to MPI, with a thread that polls for progress. At most one may exist. Thread-safe.
class MpiTransport {
public:
    /// Waits for the other ranks. Its thread calls `prepare` first.
    explicit MpiTransport(void (*prepare)());
    MpiTransport(const MpiTransport&) = delete;
    MpiTransport& operator=(const MpiTransport&) = delete;
    ~MpiTransport();

    [[nodiscard]] Ranks::Place place() const;
    [[nodiscard]] Ranks::Place placeOnMachine() const;

    /// An all-gather. Only one thread at a time may call it, and channels' callbacks may run on that thread meanwhile.
    std::vector<std::string> gather(std::string_view mine);

    /// Every rank must call it.
    std::unique_ptr<RankChannel> openChannel(RankChannel::Listener listener);

    /// Finalizes MPI, as every rank must before a normal exit. Later requests never complete.
    void leave();

private:
    class State;
    class Channel;
    std::unique_ptr<State> _state;
};

} // namespace jcl::transport
