#pragma once

#include <jcl/engine/Link.h>
#include <jcl/engine/replica/RankTransfers.h>
#include <jcl/executor/Executor.h>

#include <atomic>
#include <set>

namespace jcl::engine {

/// The link to an executor of this rank, on threads of this process. Its downloads are broadcast to the other ranks.
class OwnRankLink final : public Link, private executor::DataChannel {
public:
    /// Throws DeviceError if the device cannot be opened.
    OwnRankLink(std::shared_ptr<RankTransfers> transfers, protocol::DeviceId id, bool isCpu,
                executor::Executor::Setup setup);
    OwnRankLink(const OwnRankLink&) = delete;
    OwnRankLink& operator=(const OwnRankLink&) = delete;
    ~OwnRankLink() override { close(); }

    [[nodiscard]] protocol::Properties imageFormats() const { return _executor->imageFormats(); }

    void start(Listener listener) override { _listener = std::move(listener); }
    void send(protocol::Batch batch) override;
    void close() override;

private:
    void ended(std::vector<protocol::Completion> completions);
    [[nodiscard]] transport::RankChannel::Pace pace() const;

    void send(Route route, std::uint64_t size, Source source, Done done) override;
    void receive(Route route, std::uint64_t size, Sink sink, Done done) override;
    void sendEager(Route route, std::span<const std::byte> bytes, std::string_view error) override;
    [[nodiscard]] bool sendingEager() const override { return _transfers->channel().sendingEager(); }
    void connectPeer(const protocol::ConnectPeer& /*peer*/, Done done) override { done({}); } // MPI has done that
    void disconnectPeer(const protocol::DisconnectPeer& /*peer*/) override {}                 // a loss ends the run

    const std::shared_ptr<RankTransfers> _transfers;
    const protocol::DeviceId _id;
    const bool _isCpu;
    Listener _listener;
    std::mutex _mutex;
    std::map<protocol::InstructionId, std::span<std::byte>> _downloads;
    std::set<protocol::InstructionId> _receives;
    std::atomic<bool> _receiving = false;
    std::unique_ptr<executor::Executor> _executor;
};

/// The link to a device of another rank. It gets only that device's downloads, and receives their broadcasts.
class OtherRankLink final : public Link {
public:
    OtherRankLink(std::shared_ptr<RankTransfers> transfers, protocol::DeviceId id)
        : _transfers(std::move(transfers)), _id(id) {}

    void start(Listener listener) override { _listener = std::move(listener); }
    void send(protocol::Batch batch) override;
    void close() override {}

private:
    const std::shared_ptr<RankTransfers> _transfers;
    const protocol::DeviceId _id;
    Listener _listener;
};

} // namespace jcl::engine
