#include <jcl/engine/replica/RankLinks.h>

namespace jcl::engine {

OwnRankLink::OwnRankLink(std::shared_ptr<RankTransfers> transfers, protocol::DeviceId id, bool isCpu,
                         executor::Executor::Setup setup)
    : _transfers(std::move(transfers)), _id(id), _isCpu(isCpu) {
    setup.report = [this](std::vector<protocol::Completion> completions) { ended(std::move(completions)); };
    setup.dataChannel = this;
    setup.inClient = true;
    _executor = std::make_unique<executor::Executor>(std::move(setup));
    _transfers->setLocalExecutor(_id, {[this](protocol::InstructionId sent, std::span<const std::byte> bytes,
                                              std::string_view error) { _executor->deliver(sent, bytes, error); },
                                       [this] { return pace(); }});
}

void OwnRankLink::close() {
    const transport::Unreplicated unreplicated;
    if (!_executor)
        return;
    // The last completion can end the grid while the thread that brought it is still in here, or in the executor.
    _transfers->setLocalExecutor(_id, {});
    _executor->silence();
    _transfers->flush();
    _executor.reset();
}

transport::RankChannel::Pace OwnRankLink::pace() const {
    using Pace = transport::RankChannel::Pace;
    return _isCpu && _executor->computing() ? Pace::Computing : _receiving ? Pace::Awaiting : Pace::Idle;
}

void OwnRankLink::send(protocol::Batch batch) {
    const transport::Unreplicated unreplicated;
    std::unique_lock lock(_mutex);
    for (const protocol::Instruction& instruction : batch.instructions) {
        if (const auto* download = std::get_if<protocol::Download>(&instruction.operation))
            _downloads.emplace(instruction.id, std::span(download->host, download->bytes.size()));
        else if (std::holds_alternative<protocol::Receive>(instruction.operation))
            _receives.insert(instruction.id);
    }
    const bool begins = !_receiving.exchange(!_receives.empty()) && !_receives.empty();
    lock.unlock();
    _executor->submit(std::move(batch.instructions), batch.abandoned);
    if (begins)
        _transfers->channel().wake();
}

void OwnRankLink::ended(std::vector<protocol::Completion> completions) {
    std::unique_lock lock(_mutex);
    std::erase_if(completions, [this](const protocol::Completion& completion) {
        _receives.erase(completion.id);
        const auto download = _downloads.extract(completion.id);
        if (download)
            _transfers->broadcast({_id, completion.id}, download.mapped(),
                                  [this, completion](const std::string&) { _listener.ended({completion}); });
        return !download.empty();
    });
    _receiving = !_receives.empty();
    lock.unlock();
    if (!completions.empty())
        _listener.ended(std::move(completions));
    if (_receiving)
        _transfers->channel().look();
    else if (pace() == transport::RankChannel::Pace::Idle) // a round may be waiting
        _transfers->channel().wake();
}

void OwnRankLink::send(Route route, std::uint64_t size, Source source, Done done) {
    _transfers->send(route, size, std::move(source), _isCpu, std::move(done));
}

void OwnRankLink::receive(Route route, std::uint64_t size, Sink sink, Done done) {
    _transfers->receive(route, size, std::move(sink), std::move(done));
}

void OwnRankLink::sendEager(Route route, std::span<const std::byte> bytes, std::string_view error) {
    _transfers->sendEager(route, bytes, error);
}

void OtherRankLink::send(protocol::Batch batch) {
    for (const protocol::Instruction& instruction : batch.instructions) {
        const auto& download = std::get<protocol::Download>(instruction.operation);
        _transfers->broadcast({_id, instruction.id}, {download.host, download.bytes.size()},
                              [this, id = instruction.id](const std::string&) { _listener.ended({{id}}); });
    }
}

} // namespace jcl::engine
