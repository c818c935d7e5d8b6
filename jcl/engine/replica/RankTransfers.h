#pragma once

#include <jcl/executor/DataChannel.h>
#include <jcl/system/TaskPool.h>
#include <transport/Ranks.h>

#include <map>

namespace jcl::engine {

/// Moves the data of one replicated grid between its ranks. Thread-safe.
class RankTransfers {
public:
    using Route = executor::DataChannel::Route;
    using Done = executor::DataChannel::Done;

    /// An executor of this rank.
    struct LocalExecutor {
        std::function<void(protocol::InstructionId send, std::span<const std::byte>, std::string_view error)> deliver;
        std::function<transport::RankChannel::Pace()> pace;
    };

    /// Every rank must make it.
    explicit RankTransfers(transport::Ranks& ranks);

    /// The device with the next id is that rank's.
    void addDevice(std::size_t rank);
    /// Sets the executor that receives a device's eager messages. An empty one removes it, and waits for its calls.
    void setLocalExecutor(protocol::DeviceId device, LocalExecutor local);

    // As in `DataChannel`. Unless the source's pieces are `lasting`, they are copied, so that none is held while a peer
    // is not ready.
    void send(Route route, std::uint64_t size, executor::DataChannel::Source source, bool lasting, Done done);
    void receive(Route route, std::uint64_t size, executor::DataChannel::Sink sink, Done done);
    void sendEager(Route route, std::span<const std::byte> bytes, std::string_view error);

    /// Broadcasts the bytes along a tree, from the rank of the route's device. Every rank calls it with its own memory.
    void broadcast(Route route, std::span<std::byte> bytes, Done done);

    /// Waits until the calls of `Done` that have begun have returned.
    void flush();

    [[nodiscard]] transport::RankChannel& channel() { return *_channel; }

private:
    struct Stream;
    using Mover = std::function<void(protocol::Interval, const std::shared_ptr<Stream>&)>;

    [[nodiscard]] std::size_t rankOf(protocol::DeviceId device);
    void stream(std::uint64_t size, std::uint64_t pieceBytes, std::size_t atOnce, Mover move, Done done);
    void moveNext(const std::shared_ptr<Stream>& stream);
    void moved(const std::shared_ptr<Stream>& stream, std::function<void()> last = {});
    void take(std::string_view message);
    [[nodiscard]] transport::RankChannel::Pace pace();

    const transport::Ranks::Place _place;
    std::mutex _listing;
    std::vector<std::size_t> _ranks; // by device
    std::mutex _delivering;
    std::map<protocol::DeviceId, LocalExecutor> _localExecutors;
    std::unique_ptr<transport::RankChannel> _channel;
    system::TaskPool _thread{1}; // which keeps each stream's pieces in order
};

} // namespace jcl::engine
