#pragma once

#include <jcl/engine/ControlChannel.h>
#include <jcl/engine/Link.h>
#include <jcl/engine/MappedBlocks.h>
#include <transport/BulkChannel.h>

#include <optional>

namespace jcl::engine {

/// The link to an executor in a worker. Instructions use a control connection, and large transfers a `BulkChannel`. On
/// one machine both run over rings in shared memory, and the executor itself moves the bytes of buffers that are
/// shared.
///
/// A transfer ends once the executor reports it and the client's memory is no longer used. Completions stay in order.
class RemoteLink final : public Link, public std::enable_shared_from_this<RemoteLink> {
public:
    struct Setup {
        std::string host; ///< Numeric.
        protocol::Ticket ticket;
        bool encryptAll = false;
        bool sharesMemory = false; ///< If the executor is on this machine.
        std::size_t links = 1;     ///< How many links the grid has. They share the memory for frames in transit.
        std::stop_token stop = {};
    };

    /// Connects to the executor whose ticket came from `daemon`. Throws ConnectionError with the bare reason.
    RemoteLink(transport::Context& context, const Setup& setup, std::unique_ptr<ControlChannel> daemon);

    [[nodiscard]] const protocol::Contact& contact() const { return _contact; }

    /// Whether instructions may point into shared buffers.
    [[nodiscard]] bool sharesBuffers() const { return _shared != nullptr; }

    /// Asks the executor; only before `start`. Throws ConnectionError with the bare reason.
    [[nodiscard]] protocol::Properties imageFormats() {
        return _control.ask<protocol::Properties>(protocol::Describe(), std::chrono::seconds(4));
    }

    void start(Listener listener) override;
    void send(protocol::Batch batch) override;
    void beginPolling() override { _control.stripe().beginPolling(); }
    void endPolling() override { _control.stripe().endPolling(); }
    void poll() override { _control.stripe().poll(); }
    void dismiss(const std::string& reason) override;
    void close() override;

private:
    struct Pending {
        std::span<std::byte> destination = {}; // of a small download
        bool moving = false;                   // its bytes or its printed output are still in transit
        bool answered = false;
        bool quiet = false;
        std::string error = {};
    };

    void prepare(protocol::Instruction& instruction, Pending& pending);
    transport::BulkChannel::Done whenMoved(protocol::InstructionId id);
    void post(std::function<void(RemoteLink&)> task);

    void take(protocol::Message message);
    bool accept(protocol::Completion& completion);
    void loseLater(const std::string& reason);

    // These run on the control reactor.
    void takeFromDaemon(const protocol::Message& notice);
    /// Closes the connections, and queues an error for each pending instruction.
    void lose(const std::string& reason);
    /// Notes how the executor ended. The verdict is empty if the daemon has not said so in time.
    void setVerdict(protocol::ExecutorEnded verdict);
    /// Once there is both a loss and a verdict, tells the listener, and then delivers the errors.
    void reportLoss();
    void deliver();

    transport::Reactor& _reactor;
    const std::unique_ptr<ControlChannel> _daemon;
    ControlChannel _control;
    protocol::Contact _contact;
    transport::BulkChannel::Stripes _stripes;  // until `start`
    std::unique_ptr<transport::Stripe> _rings; // for control; likewise
    std::unique_ptr<MappedBlocks> _shared;
    std::size_t _credit = 1;
    transport::Context& _context;
    std::unique_ptr<transport::BulkChannel> _bulk;

    std::mutex _listening; // held while the listener is called; taken before `_mutex`
    Listener _listener;
    std::mutex _mutex;
    protocol::PooledMap<protocol::InstructionId, Pending> _pending;
    protocol::PooledDeque<protocol::Completion> _answers;
    std::string _lost;
    // These belong to the control reactor. After a loss, completions wait for the worker to say how the executor ended.
    std::optional<protocol::ExecutorEnded> _verdict;
    bool _hasEnded = false; // the daemon has said so
    bool _reported = false;
};

} // namespace jcl::engine
