#include <jcl/ranks/Council.h>

#include <jcl/protocol/Encoding.h>
#include <jcl/ranks/Output.h>

#include <fmt/core.h>

#include <unistd.h>
#include <utility>

namespace jcl::ranks {

/// What one rank says at a meeting.
struct Council::Word {
    std::string purpose;
    bool lenient = false;
    Ledger::Balance balance;
    std::string value;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & purpose & lenient & balance & value;
    }
};

Council& Council::get() {
    static Council* const council = [] {
        const transport::Aside aside;
        return new Council();
    }();
    return *council;
}

std::uint64_t Council::note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) {
    const std::lock_guard lock(_mutex);
    return _ledger.note(hash, kind, detail, writes);
}

void Council::noteBytes(std::uint64_t command, std::uint64_t hash) {
    const std::lock_guard lock(_mutex);
    _ledger.noteBytes({command, hash});
}

std::vector<Council::Word> Council::meet(std::string_view purpose, std::string_view mine, bool lenient) {
    std::unique_lock lock(_mutex);
    const Word own{std::string(purpose), lenient, _ledger.takeBalance(), std::string(mine)};
    lock.unlock();
    const std::vector<std::string> all = _fabric.gather(protocol::wireOf(own));
    std::vector<Word> words;
    words.reserve(all.size());
    lock.lock();
    for (const std::string& bytes : all) {
        words.push_back(protocol::fromWire<Word>(bytes));
        _ledger.compare(words.back().balance, words.size() - 1, all.size());
    }
    return words;
}

std::vector<std::string> Council::exchange(std::string_view purpose, std::string_view mine) {
    const transport::Aside aside;
    const std::lock_guard meeting(_meeting);
    std::vector<Word> words = meet(purpose, mine, false);
    while (std::ranges::any_of(words, &Word::lenient))
        words = meet(purpose, mine, false);

    const Word& first = words.front();
    const auto alike = [&](const Word& word) {
        return word.purpose == first.purpose && word.balance.digest == first.balance.digest;
    };
    if (_ledger.bytesDiffer() || !std::ranges::all_of(words, alike))
        diverge(purpose);
    const std::lock_guard lock(_mutex);
    _ledger.agree(first.balance.commands);
    std::vector<std::string> values;
    values.reserve(words.size());
    for (Word& word : words)
        values.push_back(std::move(word.value));
    return values;
}

std::string Council::consult(std::string_view purpose, std::string_view mine) {
    const transport::Aside aside;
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

void Council::diverge(std::string_view purpose) {
    std::unique_lock lock(_mutex);
    std::vector<Ledger::Entry> own = _ledger.entries();
    lock.unlock();
    own.push_back({protocol::checksumOf(purpose), std::string(purpose)});
    std::vector<std::vector<Ledger::Entry>> all;
    for (const std::string& bytes : _fabric.gather(protocol::wireOf(own)))
        all.push_back(protocol::fromWire<std::vector<Ledger::Entry>>(bytes)); // NOLINT(performance-*)
    lock.lock();
    const std::string reason = _ledger.firstDifference(all);
    lock.unlock();
    stop(reason);
}

void Council::stop(const std::string& reason) {
    const transport::Aside aside;
    const std::lock_guard meeting(_meeting);
    std::fflush(nullptr);
    complain(fmt::format("jcl: rank {}: {}\n", place().rank, reason));
    _fabric.gather({}); // mpirun kills the others once one has ended
    _exit(1);
}

std::unique_ptr<transport::RankChannel> Council::openChannel(transport::RankChannel::Listener listener) {
    const transport::Aside aside;
    const std::lock_guard meeting(_meeting);
    exchange("the opening of a grid", {});
    return _fabric.openChannel(std::move(listener));
}

void Council::print(std::string_view text) {
    const std::lock_guard lock(_mutex);
    _printed += text;
}

std::string Council::takePrinted() {
    const std::lock_guard lock(_mutex);
    return std::exchange(_printed, {});
}

void Council::adjourn(int status) {
    const transport::Aside aside;
    std::fflush(nullptr);
    exchange(fmt::format("the end of the program with status {}", status), {});
    _meeting.lock(); // for good
    _fabric.leave();
}

} // namespace jcl::ranks
