#include <jcl/ranks/RankConsensus.h>

#include <jcl/protocol/Encoding.h>
#include <jcl/ranks/Output.h>

#include <fmt/core.h>

#include <unistd.h>
#include <utility>

namespace jcl::ranks {

/// One rank's part of an all-gather. It is `lenient` if it comes from `agreeOn`, which other ranks need not call.
struct RankConsensus::Message {
    std::string purpose;
    bool lenient = false;
    CommandLog::Digest digest;
    std::string value;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & purpose & lenient & digest & value;
    }
};

RankConsensus& RankConsensus::get() {
    static RankConsensus* const consensus = [] {
        const transport::Unreplicated scope;
        return new RankConsensus();
    }();
    return *consensus;
}

std::uint64_t RankConsensus::note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) {
    const std::lock_guard lock(_mutex);
    return _commandLog.note(hash, kind, detail, writes);
}

void RankConsensus::noteBytes(std::uint64_t command, std::uint64_t hash) {
    const std::lock_guard lock(_mutex);
    _commandLog.noteBytes({command, hash});
}

std::vector<RankConsensus::Message> RankConsensus::allGather(std::string_view purpose, std::string_view mine,
                                                             bool lenient) {
    std::unique_lock lock(_mutex);
    const Message own{std::string(purpose), lenient, _commandLog.takeDigest(), std::string(mine)};
    lock.unlock();
    const std::vector<std::string> all = _mpi.gather(protocol::wireOf(own));
    std::vector<Message> messages;
    messages.reserve(all.size());
    lock.lock();
    for (const std::string& bytes : all) {
        messages.push_back(protocol::fromWire<Message>(bytes));
        _commandLog.compare(messages.back().digest, messages.size() - 1, all.size());
    }
    return messages;
}

std::vector<std::string> RankConsensus::exchange(std::string_view purpose, std::string_view mine) {
    const transport::Unreplicated scope;
    const std::lock_guard collective(_collectiveMutex);
    std::vector<Message> messages = allGather(purpose, mine, false);
    while (std::ranges::any_of(messages, &Message::lenient))
        messages = allGather(purpose, mine, false);

    const Message& first = messages.front();
    const auto alike = [&](const Message& message) {
        return message.purpose == first.purpose && message.digest.hash == first.digest.hash;
    };
    if (_commandLog.bytesDiffer() || !std::ranges::all_of(messages, alike))
        diverge(purpose);
    const std::lock_guard lock(_mutex);
    _commandLog.agree(first.digest.commands);
    std::vector<std::string> values;
    values.reserve(messages.size());
    for (Message& message : messages)
        values.push_back(std::move(message.value));
    return values;
}

std::string RankConsensus::agreeOn(std::string_view purpose, std::string_view mine) {
    const transport::Unreplicated scope;
    const std::lock_guard collective(_collectiveMutex);
    for (;;) {
        std::vector<Message> messages = allGather(purpose, mine, true);
        const std::uint64_t commands = messages[place().rank].digest.commands;
        std::erase_if(messages, [](const Message& message) { return !message.lenient; });
        if (std::ranges::any_of(messages, [&](const Message& message) { return message.digest.commands < commands; }))
            continue; // wait for a rank that is behind
        const auto same = [&](const Message& one) { return one.digest.commands == commands && one.purpose == purpose; };
        return std::ranges::find_if(messages, same)->value;
    }
}

void RankConsensus::diverge(std::string_view purpose) {
    std::unique_lock lock(_mutex);
    std::vector<CommandLog::Entry> own = _commandLog.entries();
    lock.unlock();
    own.push_back({protocol::checksumOf(purpose), std::string(purpose)});
    std::vector<std::vector<CommandLog::Entry>> all;
    for (const std::string& bytes : _mpi.gather(protocol::wireOf(own)))
        all.push_back(protocol::fromWire<std::vector<CommandLog::Entry>>(bytes)); // NOLINT(performance-*)
    lock.lock();
    const std::string reason = _commandLog.firstDifference(all);
    lock.unlock();
    stop(reason);
}

void RankConsensus::stop(const std::string& reason) {
    const transport::Unreplicated scope;
    const std::lock_guard collective(_collectiveMutex);
    std::fflush(nullptr);
    complain(fmt::format("jcl: rank {}: {}\n", place().rank, reason));
    _mpi.gather({}); // let all ranks print: mpirun kills the others once one has ended
    _exit(1);
}

std::unique_ptr<transport::RankChannel> RankConsensus::openChannel(transport::RankChannel::Listener listener) {
    const transport::Unreplicated scope;
    const std::lock_guard collective(_collectiveMutex);
    exchange("the opening of a grid", {});
    return _mpi.openChannel(std::move(listener));
}

void RankConsensus::print(std::string_view text) {
    const std::lock_guard lock(_mutex);
    _printed += text;
}

std::string RankConsensus::takePrinted() {
    const std::lock_guard lock(_mutex);
    return std::exchange(_printed, {});
}

void RankConsensus::finalize(int status) {
    const transport::Unreplicated scope;
    std::fflush(nullptr);
    exchange(fmt::format("the end of the program with status {}", status), {});
    _collectiveMutex.lock(); // never unlocked
    _mpi.leave();
}

} // namespace jcl::ranks
