#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::ranks {

/// The commands that this rank has given, by which the ranks see whether they are still alike. Not thread-safe.
class CommandLog {
public:
    /// The hash of the bytes that a command has written.
    struct Written {
        std::uint64_t command = 0;
        std::uint64_t hash = 0;
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & command & hash; }
    };

    /// What a rank tells the others at every meeting.
    struct Digest {
        std::uint64_t commands = 0;
        std::uint64_t digest = 0;
        std::vector<Written> written = {}; ///< Since the last.
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & commands & digest & written;
        }
    };

    /// A command, as a message names it.
    struct Entry {
        std::uint64_t hash = 0;
        std::string label;
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & hash & label; }
    };

    /// Returns the command's number, from 1.
    std::uint64_t note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes);
    void noteBytes(Written written) { _written.push_back(written); }

    [[nodiscard]] Digest takeBalance();
    /// Compares the bytes in one rank's balance with those of the ranks that told theirs before. There are so many.
    void compare(const Digest& balance, std::size_t rank, std::size_t ranks);
    /// Holds only once all ranks have told the bytes, so that the message does not depend on which were quickest.
    [[nodiscard]] bool bytesDiffer() const { return _bytesDiffer; }

    /// All ranks have given the same commands up to that one.
    void agree(std::uint64_t commands);

    /// Those since then.
    [[nodiscard]] std::vector<Entry> entries() const;
    /// Names the first command that differs, given the entries of all ranks, which end with what each is doing now.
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
        std::map<std::uint64_t, std::size_t> lowestRanks; // by the hash that they told
        std::size_t told = 0;
    };
    struct Difference {
        std::uint64_t command;
        std::string how;
    };

    [[nodiscard]] std::optional<Difference> firstOtherBytes() const;

    std::uint64_t _agreed = 0;
    std::uint64_t _digest = 0;
    std::vector<Command> _commands; // after those that are agreed
    std::vector<Written> _written;
    std::map<std::uint64_t, Write> _writes; // whose bytes not all ranks have told alike
    bool _bytesDiffer = false;
};

} // namespace jcl::ranks
