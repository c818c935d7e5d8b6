#include <jcl/ranks/RankConsensus.h>

#include <jcl/protocol/Encoding.h>
#include <jcl/ranks/Output.h>

#include <fmt/core.h>

#include <unistd.h>
#include <utility>

namespace jcl::ranks {

/// What one rank says at a meeting.
struct RankConsensus::Word {
    std::string purpose;
    bool lenient = false;
    CommandLog::Digest balance;
    std::string value;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & purpose & lenient & balance & value;
    }
};

RankConsensus& RankConsensus::get() {
    static RankConsensus* const consensus = [] {
        const transport::Unreplicated aside;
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

std::vector<RankConsensus::Word> RankConsensus::meet(std::string_view purpose, std::string_view mine, bool lenient) {
    std::unique_lock lock(_mutex);
    const Word own{std::string(purpose), lenient, _commandLog.takeBalance(), std::string(mine)};
    lock.unlock();
    const std::vector<std::string> all = _fabric.gather(protocol::wireOf(own));
    std::vector<Word> words;
    words.reserve(all.size());
    lock.lock();
    for (const std::string& bytes : all) {
        words.push_back(protocol::fromWire<Word>(bytes));
        _commandLog.compare(words.back().balance, words.size() - 1, all.size());
    }
    return words;
}

std::vector<std::string> RankConsensus::exchange(std::string_view purpose, std::string_view mine) {
    const transport::Unreplicated aside;
    const std::lock_guard meeting(_meeting);
    std::vector<Word> words = meet(purpose, mine, false);
    while (std::ranges::any_of(words, &Word::lenient))
        words = meet(purpose, mine, false);

    const Word& first = words.front();
    const auto alike = [&](const Word& word) {
        return word.purpose == first.purpose && word.balance.digest == first.balance.digest;
    };
    if (_commandLog.bytesDiffer() || !std::ranges::all_of(words, alike))
        diverge(purpose);
    const std::lock_guard lock(_mutex);
    _commandLog.agree(first.balance.commands);
    std::vector<std::string> values;
    values.reserve(words.size());
    for (Word& word : words)
        values.push_back(std::move(word.value));
    return values;
}

std::string RankConsensus::consult(std::string_view purpose, std::string_view mine) {
    const transport::Unreplicated aside;
    const std::lock_guard meeting(_meeting);
    for (;;) {
        std::vector<Word> words = meet(purpose, mine, true);
        const std::uint64_t commands = words[place().rank].balance.commands;
        std::erase_if(words, [](const Word& word) { return !word.lenient; });
        if (std::ranges::any_of(words, [&](const Word& word) { return word.balance.commands < commands; }))
            continue; // that rank has yet to come this far
        return std::ranges::find_if(
                   words,
                   [&](const Word& word) { return word.balance.commands == commands && word.purpose == purpose; })
            ->value;
    }
}

void RankConsensus::diverge(std::string_view purpose) {
    std::unique_lock lock(_mutex);
    std::vector<CommandLog::Entry> own = _commandLog.entries();
    lock.unlock();
    own.push_back({protocol::checksumOf(purpose), std::string(purpose)});
    std::vector<std::vector<CommandLog::Entry>> all;
    for (const std::string& bytes : _fabric.gather(protocol::wireOf(own)))
        all.push_back(protocol::fromWire<std::vector<CommandLog::Entry>>(bytes)); // NOLINT(performance-*)
    lock.lock();
    const std::string reason = _commandLog.firstDifference(all);
    lock.unlock();
    stop(reason);
}

void RankConsensus::stop(const std::string& reason) {
    const transport::Unreplicated aside;
    const std::lock_guard meeting(_meeting);
    std::fflush(nullptr);
    complain(fmt::format("jcl: rank {}: {}\n", place().rank, reason));
    _fabric.gather({}); // mpirun kills the others once one has ended
    _exit(1);
}

std::unique_ptr<transport::RankChannel> RankConsensus::openChannel(transport::RankChannel::Listener listener) {
    const transport::Unreplicated aside;
    const std::lock_guard meeting(_meeting);
    exchange("the opening of a grid", {});
    return _fabric.openChannel(std::move(listener));
}

void RankConsensus::print(std::string_view text) {
    const std::lock_guard lock(_mutex);
    _printed += text;
}

std::string RankConsensus::takePrinted() {
    const std::lock_guard lock(_mutex);
    return std::exchange(_printed, {});
}

void RankConsensus::adjourn(int status) {
    const transport::Unreplicated aside;
    std::fflush(nullptr);
    exchange(fmt::format("the end of the program with status {}", status), {});
    _meeting.lock(); // for good
    _fabric.leave();
}

} // namespace jcl::ranks
