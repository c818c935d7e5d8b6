#include <jcl/ranks/Ledger.h>

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>

#include <fmt/core.h>

#include <array>
#include <utility>

namespace jcl::ranks {

std::uint64_t Ledger::note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) {
    const std::array both{_digest, hash};
    _digest = protocol::checksumOf({reinterpret_cast<const char*>(both.data()), sizeof both});
    _commands.push_back({hash, kind, std::string(detail)});
    const std::uint64_t number = _agreed + _commands.size();
    if (writes)
        _writes[number].label = _commands.back().label();
    return number;
}

Ledger::Balance Ledger::takeBalance() {
    return {_agreed + _commands.size(), _digest, std::exchange(_written, {})};
}

void Ledger::compare(const Balance& balance, std::size_t rank, std::size_t ranks) {
    for (const auto& [command, hash] : balance.written) {
        Write& write = _writes[command];
        if (write.told++ == 0)
            std::tie(write.hash, write.firstRank) = std::pair(hash, rank);
        if (hash != write.hash && (!_otherBytes || command < _otherBytes->first))
            _otherBytes = {command, fmt::format("{} has other bytes on rank {} than on rank {}",
                                                write.label.empty() ? "a write" : write.label,
                                                std::max(rank, write.firstRank), std::min(rank, write.firstRank))};
        if (write.told == ranks)
            _writes.erase(command);
    }
}

void Ledger::agree(std::uint64_t commands) {
    _commands.erase(_commands.begin(), _commands.begin() + static_cast<std::ptrdiff_t>(commands - _agreed));
    _agreed = commands;
}

std::vector<Ledger::Entry> Ledger::entries() const {
    std::vector<Entry> all;
    all.reserve(_commands.size());
    for (const Command& command : _commands)
        all.push_back({command.hash, command.label()});
    return all;
}

std::string Ledger::firstDifference(const std::vector<std::vector<Entry>>& all) const {
    std::pair<std::uint64_t, std::string> first = _otherBytes.value_or(std::pair(UINT64_MAX, ""));
    for (std::size_t rank = 1; rank < all.size(); ++rank) {
        const auto [ours, theirs] = std::ranges::mismatch(all[0], all[rank], {}, &Entry::hash, &Entry::hash);
        const std::uint64_t number = _agreed + 1 + (ours - all[0].begin());
        if (ours == all[0].end() || theirs == all[rank].end() || number > first.first ||
            (number == first.first && !_otherBytes))
            continue;
        first = {number,
                 ours->label == theirs->label
                     ? fmt::format("{} has other arguments or data on rank {} than on rank 0", ours->label, rank)
                     : fmt::format("rank 0 has {}, and rank {} has {}", ours->label, rank, theirs->label)};
    }
    return fmt::format("the ranks differ at command {}: {}", first.first, first.second);
}

} // namespace jcl::ranks
