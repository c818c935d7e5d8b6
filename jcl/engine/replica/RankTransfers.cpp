#include <jcl/engine/replica/RankTransfers.h>

#include <jcl/Error.h>
#include <jcl/protocol/Bytes.h>

#include <bit>
#include <future>

namespace jcl::engine {
namespace {

using protocol::Interval;

constexpr std::uint64_t frameBytes = 1 << 20;
constexpr const char* notSent = "the other rank could not send the data";

struct Envelope {
    protocol::DeviceId to;
    protocol::InstructionId send;
    std::uint64_t failed; // if set, the rest of the message says why
};

/// Rotates the id, whose highest bit tells a repeat from a planned instruction.
std::uint64_t keyOf(protocol::InstructionId id) {
    return std::rotl(id.value, 1);
}

} // namespace

/// One transfer, in pieces. Only `_thread` uses it.
struct RankTransfers::Stream {
    Mover move;
    Done done;
    Interval left;
    std::uint64_t pieceBytes;
    std::size_t moving = 0;
    std::string error = {};
};

RankTransfers::RankTransfers(transport::Ranks& ranks)
    : _place(ranks.place()),
      _channel(ranks.openChannel({[this](std::string_view message) { take(message); }, [this] { return pace(); }})) {}

void RankTransfers::addDevice(std::size_t rank) {
    const std::lock_guard lock(_listing);
    _ranks.push_back(rank);
}

std::size_t RankTransfers::rankOf(protocol::DeviceId device) {
    const std::lock_guard lock(_listing);
    return _ranks.at(device.value);
}

void RankTransfers::setLocalExecutor(protocol::DeviceId device, LocalExecutor local) {
    const std::lock_guard lock(_delivering);
    if (local.deliver)
        _localExecutors[device] = std::move(local);
    else
        _localExecutors.erase(device);
}

void RankTransfers::flush() {
    const auto reached = std::make_shared<std::promise<void>>();
    _thread.post([reached] { reached->set_value(); });
    reached->get_future().wait();
}

transport::RankChannel::Pace RankTransfers::pace() {
    const std::lock_guard lock(_delivering);
    auto slowest = transport::RankChannel::Pace::Idle;
    for (const auto& [device, local] : _localExecutors)
        slowest = std::max(slowest, local.pace());
    return slowest;
}

void RankTransfers::sendEager(Route route, std::span<const std::byte> bytes, std::string_view error) {
    std::string message = protocol::packed(Envelope{route.other.device(), route.id, error.empty() ? 0U : 1U});
    message += error.empty() ? std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()) : error;
    _channel->sendEager(rankOf(route.other.device()), std::move(message));
}

void RankTransfers::take(std::string_view message) {
    const auto envelope = protocol::unpacked<Envelope>(message);
    message.remove_prefix(sizeof envelope);
    const std::lock_guard lock(_delivering);
    if (const auto found = _localExecutors.find(envelope.to); found != _localExecutors.end())
        found->second.deliver(envelope.send, std::as_bytes(std::span(message)), envelope.failed != 0 ? message : "");
}

/// `move` must lead to one call of `moved` for each piece.
void RankTransfers::stream(std::uint64_t size, std::uint64_t pieceBytes, std::size_t atOnce, Mover move, Done done) {
    const auto stream = std::make_shared<Stream>(Stream{std::move(move), std::move(done), {0, size}, pieceBytes});
    _thread.post([this, stream, atOnce] {
        while (stream->moving < atOnce && !stream->left.empty())
            moveNext(stream);
    });
}

void RankTransfers::moveNext(const std::shared_ptr<Stream>& stream) {
    const Interval piece{stream->left.begin, std::min(stream->left.begin + stream->pieceBytes, stream->left.end)};
    stream->left.begin = piece.end;
    ++stream->moving;
    stream->move(piece, stream);
}

/// `last` is what remains to be done with the piece. It may throw.
void RankTransfers::moved(const std::shared_ptr<Stream>& stream, std::function<void()> last) {
    _thread.post([this, stream, last = std::move(last)]() mutable {
        try {
            if (last)
                std::exchange(last, nullptr)();
        } catch (const std::exception& error) {
            stream->error = error.what();
        }
        --stream->moving;
        if (!stream->left.empty()) {
            moveNext(stream);
        } else if (stream->moving == 0) {
            stream->move = nullptr;
            std::exchange(stream->done, nullptr)(stream->error);
        }
    });
}

void RankTransfers::send(Route route, std::uint64_t size, executor::DataChannel::Source source, bool lasting,
                         Done done) {
    auto move = [this, route, lasting, source = std::move(source)](Interval bytes, const std::shared_ptr<Stream>& all) {
        executor::DataChannel::Piece piece;
        try {
            piece = source(bytes.begin, bytes.size());
        } catch (const std::exception& error) { // an empty piece tells the peer
            all->error = error.what();
        }
        if (!lasting) {
            const auto copy = std::make_shared<std::vector<std::byte>>(piece.bytes.begin(), piece.bytes.end());
            piece = {*copy, copy};
        }
        _channel->send(rankOf(route.other.device()), keyOf(route.id), piece.bytes,
                       [this, all, owner = piece.owner](bool) mutable { moved(all, [kept = std::move(owner)] {}); });
    };
    stream(size, frameBytes, 3, std::move(move), std::move(done));
}

void RankTransfers::receive(Route route, std::uint64_t size, executor::DataChannel::Sink sink, Done done) {
    auto move = [this, route, sink = std::make_shared<executor::DataChannel::Sink>(std::move(sink))](
                    Interval bytes, const std::shared_ptr<Stream>& all) {
        const std::shared_ptr<std::byte[]> frame(new std::byte[bytes.size()]); // NOLINT(modernize-avoid-c-arrays)
        _channel->receive(rankOf(route.other.device()), keyOf(route.id), {frame.get(), bytes.size()},
                          [this, all, sink, frame, bytes](bool whole) mutable {
                              moved(all, [sink = std::move(sink), frame, bytes, whole] {
                                  if (!whole)
                                      throw DeviceError(notSent);
                                  (*sink)(bytes.begin, {frame.get(), bytes.size()});
                              });
                          });
    };
    stream(size, frameBytes, 3, std::move(move), std::move(done));
}

void RankTransfers::broadcast(Route route, std::span<std::byte> bytes, Done done) {
    const std::size_t root = rankOf(route.other.device());
    const std::size_t count = _place.count;
    const std::size_t place = (_place.rank + count - root) % count;
    const auto forward = [=, this](std::span<std::byte> piece, const std::shared_ptr<Stream>& all) {
        // A rank hands on to those whose places differ from its own in one higher bit.
        const std::shared_ptr<void> sends(nullptr, [this, all](void*) { moved(all); });
        for (std::size_t step = std::bit_ceil(place + 1); place + step < count; step *= 2)
            _channel->send((root + place + step) % count, keyOf(route.id), piece, [sends](bool) {});
    };
    const auto move = [=, this](Interval part, const std::shared_ptr<Stream>& all) {
        const std::span piece = bytes.subspan(part.begin, part.size());
        if (place == 0)
            return forward(piece, all);
        _channel->receive((root + place - std::bit_floor(place)) % count, keyOf(route.id), piece,
                          [forward, piece, all](bool) { forward(piece, all); });
    };
    stream(bytes.size(), 4 * frameBytes, 1, move, std::move(done)); // two pieces could arrive out of order
}

} // namespace jcl::engine
