#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::ranks {

/// The hashes of the commands that this rank has issued, which ranks compare to detect divergence. Not thread-safe.
class CommandLog {
public:
    /// The hash of the bytes that a command has written.
    struct Written {
        std::uint64_t command = 0;
        std::uint64_t hash = 0;
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & command & hash; }
    };

    /// The summary of its log that a rank sends in every all-gather.
    struct Digest {
        std::uint64_t commands = 0;
        std::uint64_t hash = 0;
        std::vector<Written> written = {}; ///< Since the previous digest.
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & commands & hash & written;
        }
    };

    /// A command's hash, and its name in error messages.
    struct Entry {
        std::uint64_t hash = 0;
        std::string label;
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & hash & label; }
    };

    /// Returns the command's number, from 1.
    std::uint64_t note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes);
    void noteBytes(Written written) { _written.push_back(written); }

    [[nodiscard]] Digest takeDigest();
    /// Compares the hashes of written bytes in the digest of `rank` with other ranks'. `ranks` is the number of ranks.
    void compare(const Digest& digest, std::size_t rank, std::size_t ranks);
    /// True only once all ranks have reported the write, so that the error does not depend on which was quickest.
    [[nodiscard]] bool bytesDiffer() const { return _bytesDiffer; }

    /// Records that the first `commands` commands are the same on all ranks, and forgets them.
    void agree(std::uint64_t commands);

    /// The commands that `agree` has not covered yet.
    [[nodiscard]] std::vector<Entry> entries() const;
    /// Names the first command that differs. `all` has each rank's `entries()`, followed by what it is doing now.
    [[nodiscard]] std::string firstDifference(const std::vector<std::vector<Entry>>& all) const;

private:
    struct Command {
        std::uint64_t hash;
        const char* kind;
        std::string detail;

        [[nodiscard]] std::string label() const { return detail.empty() ? kind : kind + (" " + detail); }
    };
    struct Write {
        std::string label = {};
        std::map<std::uint64_t, std::size_t> lowestRanks; // for each hash, the lowest rank that reported it
        std::size_t reported = 0;
    };
    struct Difference {
        std::uint64_t command;
        std::string how;
    };

    [[nodiscard]] std::optional<Difference> firstOtherBytes() const;

    std::uint64_t _agreed = 0;
    std::uint64_t _runningHash = 0;
    std::vector<Command> _commands; // those after the first `_agreed`
    std::vector<Written> _written;
    std::map<std::uint64_t, Write> _writes; // by command, until all ranks have reported the same hash
    bool _bytesDiffer = false;
};

} // namespace jcl::ranks
