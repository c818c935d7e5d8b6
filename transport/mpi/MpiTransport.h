#pragma once

#include <transport/Ranks.h>

namespace jcl::transport {

/// This process's place in MPI, and a thread that keeps its messages moving. There is at most one. Thread-safe.
class MpiTransport {
public:
    /// Waits for the other ranks. Its thread calls `prepare` first.
    explicit MpiTransport(void (*prepare)());
    MpiTransport(const MpiTransport&) = delete;
    MpiTransport& operator=(const MpiTransport&) = delete;
    ~MpiTransport();

    [[nodiscard]] Ranks::Place place() const;
    [[nodiscard]] Ranks::Place placeOnMachine() const;

    /// What each rank has given. For one thread at a time, on which the callbacks of channels may come meanwhile.
    std::vector<std::string> gather(std::string_view mine);

    /// Every rank must call it.
    std::unique_ptr<RankChannel> openChannel(RankChannel::Listener listener);

    /// Leaves MPI, as every rank must before it ends well. Later requests never end.
    void leave();

private:
    class State;
    class Channel;
    std::unique_ptr<State> _state;
};

} // namespace jcl::transport
