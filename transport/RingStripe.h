#pragma once

#include <transport/Descriptor.h>
#include <transport/Reactor.h>
#include <transport/Stripe.h>

namespace jcl::transport {

/// A connection to another process of this machine: a `Ring` each way, and a socket. The socket wakes an end that
/// sleeps, and tells when the other has gone.
class RingStripe final : public Stripe {
public:
    enum class Use : std::uint8_t { Control, Bulk };

    /// The bytes of shared memory that a stripe takes.
    static std::size_t bytesFor(Use use);

    /// Maps that many bytes of the file `memory`, from `offset` on. The two ends differ in `listens`. Throws
    /// transport::Error.
    RingStripe(Reactor& reactor, Use use, int memory, std::size_t offset, Descriptor socket, bool listens);
    RingStripe(const RingStripe&) = delete;
    RingStripe& operator=(const RingStripe&) = delete;
    ~RingStripe() override;

    [[nodiscard]] bool listens() const override { return _listens; }
    void start(MessageHandler onMessage, EventHandler onEvent) override;
    void send(std::span<const Bytes> parts) override;
    void send(std::span<const Bytes> parts, Frame frame) override;
    void beginPolling() override;
    bool poll() override;
    void endPolling() override;
    void close() override;

private:
    struct State;

    const bool _listens;
    const std::shared_ptr<State> _state;
};

} // namespace jcl::transport
