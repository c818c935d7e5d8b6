#include <jcl/engine/RemoteLink.h>

#include <jcl/system/Limits.h>
#include <jcl/system/Memory.h>
#include <transport/Context.h>
#include <transport/LocalConnection.h>

#include <Poco/Environment.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <pwd.h>
#include <unistd.h>
#include <utility>

namespace jcl::engine {

using protocol::Completion;

namespace {

/// Clamps a number from a worker, since the planner would trust any value.
double within(double value, double most) {
    return std::isnan(value) ? 0 : std::clamp(value, 0.0, most);
}

constexpr double mostClients = 4096;
constexpr double mostSeconds = 1e7;

std::string ownName() {
    passwd entry{};
    passwd* user = nullptr;
    std::array<char, 4096> texts{};
    getpwuid_r(getuid(), &entry, texts.data(), texts.size(), &user);
    return fmt::format("{} ({}) of {}@{}", program_invocation_short_name, getpid(),
                       user != nullptr ? user->pw_name : "", Poco::Environment::nodeName());
}

/// On a thread of its own, since a full pipe or a stopped terminal would stall every link.
void print(std::string text, transport::BulkChannel::Done done) {
    static thread_local transport::Reactor
        printer; // NOLINT(clang-diagnostic-exit-time-destructors): ends with its user
    printer.post([text = std::move(text), done = std::move(done)] {
        std::fwrite(text.data(), 1, text.size(), stdout);
        std::fflush(stdout);
        done({});
    });
}

/// Roughly the bytes that the instruction takes in a message.
std::size_t weightOf(const protocol::Instruction& instruction) {
    std::size_t bytes = 256 + (8 * instruction.after.size());
    if (const auto* upload = std::get_if<protocol::Upload>(&instruction.operation))
        bytes += upload->inlined.size();
    else if (const auto* fill = std::get_if<protocol::Fill>(&instruction.operation))
        bytes += fill->pattern.size();
    else if (const auto* build = std::get_if<protocol::Build>(&instruction.operation))
        bytes += build->source->textBytes();
    return bytes;
}

} // namespace

RemoteLink::RemoteLink(transport::Context& context, const Setup& setup, std::unique_ptr<ControlChannel> daemon)
    : _reactor(context.reactor()), _daemon(std::move(daemon)),
      _control(context, {setup.host, setup.ticket.port}, transport::Key(setup.ticket.secret), setup.stop),
      _context(context) {
    // With many peers, one connection to each keeps the links busy.
    const std::uint64_t peerStripes = setup.links < 2 ? 0 : std::clamp<std::uint64_t>(8 / (setup.links - 1), 1, 4);
    const transport::Key key(setup.ticket.secret);
    const std::string localAddress = setup.sharesMemory ? setup.ticket.localAddress : "";
    auto shared = std::make_unique<MappedBlocks>();
    auto local = transport::LocalConnection::open(context, localAddress, key,
                                                  {protocol::clientName, true, context.stripes(), shared->files()},
                                                  std::chrono::seconds(2));
    const auto stripes =
        _control.ask<protocol::Stripes>(protocol::Hello{context.stripes(), setup.encryptAll, peerStripes, ownName(),
                                                        local.has_value(), system::allowedMemory()},
                                        std::chrono::seconds(4));
    if (stripes.ports.empty() != local.has_value() || stripes.ports.size() > context.stripes() ||
        stripes.peerPorts.size() > peerStripes || (setup.encryptAll && !stripes.encrypted) ||
        (stripes.mapsBuffers && !local))
        throw ConnectionError("it offered connections that were not asked for");
    if (local) {
        _rings = std::move(local->control);
        _stripes = std::move(local->stripes);
        _shared = stripes.mapsBuffers ? std::move(shared) : nullptr;
    } else {
        _stripes = transport::BulkChannel::connect(context, setup.host, stripes.ports, key,
                                                   stripes.encrypted ? transport::Protection::Encrypted
                                                                     : transport::Protection::Password);
    }
    _contact = {setup.host,        stripes.peerPorts, stripes.peerSecret,
                stripes.encrypted, localAddress,      transport::Address{setup.host}.isLoopback()};
    constexpr std::size_t framesOnTheirWay = 256;
    _credit = std::clamp<std::size_t>(framesOnTheirWay / (setup.links * _stripes.size()), 1,
                                      transport::BulkChannel::mostCredit);
}

void RemoteLink::start(Listener listener) {
    _listener = std::move(listener);
    const auto broken = [this](const std::string& reason) { loseLater(reason); };
    const std::lock_guard lock(_mutex);
    _bulk = std::make_unique<transport::BulkChannel>(_context, std::move(_stripes), _credit,
                                                     [broken](transport::Event event) {
                                                         if (event != transport::Event::Established)
                                                             broken(std::string(ControlChannel::lostReason));
                                                     });
    _control.stream([this](protocol::Message message) { take(std::move(message)); }, broken, std::move(_rings));
    _daemon->stream(
        [this](const protocol::Message& notice) { post([notice](RemoteLink& link) { link.takeFromDaemon(notice); }); },
        [this](const std::string&) { post([](RemoteLink& link) { link.setVerdict({}); }); });
}

void RemoteLink::post(std::function<void(RemoteLink&)> task) {
    _reactor.post([self = weak_from_this(), task = std::move(task)] {
        if (const auto link = self.lock())
            task(*link);
    });
}

void RemoteLink::loseLater(const std::string& reason) {
    post([reason](RemoteLink& link) { link.lose(reason); });
}

void RemoteLink::send(protocol::Batch batch) {
    const std::lock_guard lock(_mutex);

    std::size_t bytes = 0;
    for (protocol::Instruction& instruction : batch.instructions) {
        Pending& pending =
            _pending.emplace_hint(_pending.end(), instruction.id, Pending{.answered = !_lost.empty()})->second;
        if (pending.answered)
            _answers.push_back({instruction.id, 0, _lost});
        else
            prepare(instruction, pending);
        bytes += weightOf(instruction);
    }
    if (!_lost.empty())
        return post([](RemoteLink& link) { link.deliver(); });
    if (_shared)
        batch.freed = _shared->takeFreed();
    constexpr std::size_t mostBytes = transport::Socket::maxControlBytes / 8;
    if (bytes > mostBytes) {
        bytes = 0;
        for (protocol::Instruction& instruction : std::exchange(batch.instructions, {})) {
            bytes += weightOf(instruction);
            batch.instructions.push_back(std::move(instruction));
            if (bytes > mostBytes) {
                _control.send(protocol::Batch{std::exchange(batch.instructions, {}), {}});
                bytes = 0;
            }
        }
    }
    _control.send(std::move(batch));
}

void RemoteLink::prepare(protocol::Instruction& instruction, Pending& pending) {
    const auto isShared = [this](auto& transfer) {
        if (_shared) // even a small upload, since a kernel that is still queued there may write its bytes
            transfer.shared = _shared->addressOf(transfer.host);
        return !transfer.shared.block.empty();
    };
    if (auto* launch = std::get_if<protocol::Launch>(&instruction.operation)) {
        pending.quiet = launch->quiet;
        for (protocol::LaunchArgument& argument : launch->arguments) {
            if (argument.host != nullptr)
                argument.shared = _shared->addressOf(argument.host);
        }
    } else if (auto* upload = std::get_if<protocol::Upload>(&instruction.operation);
               upload != nullptr && !isShared(*upload)) {
        const std::span bytes(upload->host, upload->bytes.size());
        pending.moving = bytes.size() > protocol::maxInlineBytes;
        if (!pending.moving) {
            upload->inlined.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
            return;
        }
        _bulk->send(
            instruction.id.value, bytes.size(),
            [bytes](std::uint64_t offset, std::size_t size) {
                return transport::Frame{bytes.subspan(offset, size), {}};
            },
            whenMoved(instruction.id));
    } else if (auto* download = std::get_if<protocol::Download>(&instruction.operation);
               download != nullptr && !isShared(*download)) {
        const std::span bytes(download->host, download->bytes.size());
        pending.moving = bytes.size() > protocol::maxInlineBytes;
        if (!pending.moving) {
            pending.destination = bytes;
            return;
        }
        _bulk->receive(
            instruction.id.value, bytes.size(),
            [bytes](std::uint64_t offset, transport::Bytes frame) { system::streamMemory(&bytes[offset], frame); },
            whenMoved(instruction.id));
    }
}

transport::BulkChannel::Done RemoteLink::whenMoved(protocol::InstructionId id) {
    return [self = weak_from_this(), id](const std::string& error) {
        const auto link = self.lock();
        if (!link)
            return;
        {
            const std::lock_guard lock(link->_mutex);
            Pending& pending = link->_pending.at(id);
            pending.moving = false;
            pending.error = error;
        }
        link->deliver();
    };
}

void RemoteLink::take(protocol::Message message) {
    auto* reply = std::get_if<protocol::Completions>(&message);
    if (const auto* refusal = std::get_if<protocol::Refusal>(&message))
        return loseLater(refusal->reason);
    if (const auto* peerDisconnected = std::get_if<protocol::PeerDisconnected>(&message)) {
        const std::lock_guard listening(_listening);
        return _listener.peerDisconnected ? _listener.peerDisconnected(peerDisconnected->peer) : void();
    }
    if (auto* load = std::get_if<protocol::Load>(&message)) {
        load->seconds = within(load->seconds, mostSeconds);
        load->duty = within(load->duty, mostClients);
        const std::lock_guard listening(_listening);
        return _listener.loaded ? _listener.loaded(*load) : void();
    }

    std::unique_lock lock(_mutex);
    const bool sound = reply != nullptr && std::ranges::all_of(reply->completions, [this](Completion& completion) {
                           return accept(completion);
                       });
    lock.unlock();
    if (sound)
        deliver();
    else
        loseLater("its executor broke the protocol");
}

bool RemoteLink::accept(Completion& completion) {
    const auto found = _pending.find(completion.id);
    if (found == _pending.end() || found->second.answered)
        return false;
    const std::span<std::byte> destination = found->second.destination;
    if (!destination.empty() && completion.error.empty()) {
        if (completion.data.size() != destination.size())
            return false;
        std::memcpy(destination.data(), completion.data.data(), destination.size());
    } else if (destination.empty() && !completion.data.empty() && !found->second.quiet) {
        found->second.moving = true;
        print(std::move(completion.data), whenMoved(completion.id));
    }
    completion.data.clear();
    completion.seconds = within(completion.seconds, mostSeconds);
    completion.contention = within(completion.contention, mostClients);
    found->second.answered = true;
    _answers.push_back(std::move(completion));
    return true;
}

void RemoteLink::takeFromDaemon(const protocol::Message& notice) {
    if (const auto* ended = std::get_if<protocol::ExecutorEnded>(&notice)) {
        _hasEnded = true;
        setVerdict(*ended);
        return lose(std::string(ControlChannel::lostReason));
    }
    const std::lock_guard listening(_listening);
    if (std::holds_alternative<protocol::Leaving>(notice) && _listener.leaving)
        _listener.leaving();
}

void RemoteLink::dismiss(const std::string& reason) {
    post([reason](RemoteLink& link) {
        link.setVerdict({});
        link.lose(reason);
    });
}

void RemoteLink::lose(const std::string& reason) {
    {
        const std::lock_guard lock(_mutex);
        if (!_lost.empty())
            return;
        _lost = reason;
        for (auto& [id, pending] : _pending) {
            if (!std::exchange(pending.answered, true))
                _answers.push_back({id, 0, reason});
        }
    }
    _control.close();
    _bulk->close(reason);
    reportLoss();
    _reactor.postAfter(std::chrono::milliseconds(400), [self = weak_from_this()] {
        if (const auto link = self.lock())
            link->setVerdict({});
    });
}

void RemoteLink::setVerdict(protocol::ExecutorEnded verdict) {
    if (!_verdict)
        _verdict = std::move(verdict);
    reportLoss();
}

void RemoteLink::reportLoss() {
    if (_lost.empty() || !_verdict || std::exchange(_reported, true))
        return;
    _daemon->close();
    if (_shared && !_hasEnded)
        _shared->revoke();
    std::string reason = _lost;
    if (!_verdict->signal.empty())
        reason = (_verdict->crashed ? "its executor crashed (" : "its executor was ended (") + _verdict->signal + ")";
    {
        const std::lock_guard listening(_listening);
        if (_listener.lost)
            _listener.lost(reason, _verdict->crashed);
    }
    deliver();
}

void RemoteLink::deliver() {
    const std::lock_guard listening(_listening);
    std::vector<Completion> completions;
    {
        const std::lock_guard lock(_mutex);
        if (!_lost.empty() && !_reported)
            return;
        completions.reserve(_answers.size());
        for (; !_answers.empty(); _answers.pop_front()) {
            const auto pending = _pending.find(_answers.front().id);
            if (pending->second.moving)
                break;
            if (Completion& completion = completions.emplace_back(std::move(_answers.front()));
                completion.error.empty())
                completion.error = std::move(pending->second.error);
            _pending.erase(pending);
        }
    }
    if (!completions.empty() && _listener.ended)
        _listener.ended(std::move(completions));
}

void RemoteLink::close() {
    {
        const std::lock_guard listening(_listening);
        _listener = {};
    }
    _control.close();
    _daemon->close();
    if (_bulk)
        _bulk->close("the grid was closed");
    const std::lock_guard lock(_mutex);
    if (_shared && !_pending.empty())
        _shared->revoke();
}

} // namespace jcl::engine
