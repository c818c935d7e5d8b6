#include <jcl/ranks/CommandLog.h>

#include <jcl/protocol/Seal.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace jcl::ranks {

std::uint64_t CommandLog::note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) {
    const std::array both{_runningHash, hash};
    _runningHash = protocol::checksumOf({reinterpret_cast<const char*>(both.data()), sizeof both});
    _commands.push_back({hash, kind, std::string(detail)});
    const std::uint64_t number = _agreed + _commands.size();
    if (writes)
        _writes[number].label = _commands.back().label();
    return number;
}

CommandLog::Digest CommandLog::takeDigest() {
    return {_agreed + _commands.size(), _runningHash, std::exchange(_written, {})};
}

void CommandLog::compare(const Digest& digest, std::size_t rank, std::size_t ranks) {
    for (const auto& [command, hash] : digest.written) {
        Write& write = _writes[command];
        std::size_t& lowest = write.lowestRanks.try_emplace(hash, rank).first->second;
        lowest = std::min(lowest, rank);
        if (++write.reported < ranks)
            continue;
        if (write.lowestRanks.size() > 1)
            _bytesDiffer = true;
        else
            _writes.erase(command);
    }
}

std::optional<CommandLog::Difference> CommandLog::firstOtherBytes() const {
    for (const auto& [command, write] : _writes) {
        if (write.lowestRanks.size() < 2)
            continue;
        std::vector<std::size_t> ranks;
        ranks.reserve(write.lowestRanks.size());
        for (const auto& [hash, rank] : write.lowestRanks)
            ranks.push_back(rank);
        std::ranges::sort(ranks);
        return Difference{command, fmt::format("{} has other bytes on rank {} than on rank {}",
                                               write.label.empty() ? "a write" : write.label, ranks[1], ranks[0])};
    }
    return std::nullopt;
}

void CommandLog::agree(std::uint64_t commands) {
    _commands.erase(_commands.begin(), _commands.begin() + static_cast<std::ptrdiff_t>(commands - _agreed));
    _agreed = commands;
}

std::vector<CommandLog::Entry> CommandLog::entries() const {
    std::vector<Entry> all;
    all.reserve(_commands.size());
    for (const Command& command : _commands)
        all.push_back({command.hash, command.label()});
    return all;
}

std::string CommandLog::firstDifference(const std::vector<std::vector<Entry>>& all) const {
    std::optional<Difference> first;
    for (std::size_t rank = 1; rank < all.size(); ++rank) {
        const auto [ours, theirs] = std::ranges::mismatch(all[0], all[rank], {}, &Entry::hash, &Entry::hash);
        const std::uint64_t number = _agreed + 1 + (ours - all[0].begin());
        if (ours == all[0].end() || theirs == all[rank].end() || (first && number >= first->command))
            continue;
        first = {number,
                 ours->label == theirs->label
                     ? fmt::format("{} has other arguments or data on rank {} than on rank 0", ours->label, rank)
                     : fmt::format("rank 0 has {}, and rank {} has {}", ours->label, rank, theirs->label)};
    }
    if (const auto bytes = firstOtherBytes(); bytes && (!first || bytes->command < first->command))
        first = bytes;
    return first ? fmt::format("the ranks differ at command {}: {}", first->command, first->how) : "the ranks differ";
}

} // namespace jcl::ranks
