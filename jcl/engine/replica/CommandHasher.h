#pragma once

#include <jcl/protocol/LogEntry.h>
#include <transport/Ranks.h>

#include <map>
#include <set>

namespace jcl::engine {

/// Hashes each command of one grid, so that the ranks can check that they all gave the same commands. Not thread-safe.
class CommandHasher {
public:
    /// Without `hashesData`, the ranks may write different data into buffers unnoticed.
    CommandHasher(transport::Ranks& ranks, bool hashesData) : _ranks(ranks), _hashesData(hashesData) {}

    /// The count of rounds is hashed too: another thread's command must fall on the same side of a round on every rank.
    void noteRound() { ++_rounds; }

    /// These return whether the entry is a command. Observations are the same on all ranks anyway.
    bool note(const protocol::AddBuffer& command);
    bool note(const protocol::DropBuffer& command);
    bool note(const protocol::LoadProgram& command);
    bool note(const protocol::RunJob& command);
    bool note(const protocol::HostAccess& command);
    bool note(const protocol::FillBuffer& command);
    bool note(const protocol::CopyBuffers& command);
    bool note(const protocol::CopyBox& command);
    bool note(const protocol::CancelJob& command);
    template <class Observation> bool note(const Observation& /*observation*/) { return false; }

    /// Wraps the work of a host access so that, if the access is a write, the written bytes are hashed too.
    std::function<void()> watching(protocol::TaskId task, std::function<void()> work);

private:
    struct Memory {
        std::shared_ptr<std::byte> bytes;
        std::uint64_t size = 0;
    };
    struct Write {
        std::uint64_t command;
        std::shared_ptr<std::byte> memory;
        protocol::Interval bytes;
    };

    template <class... Values> void add(const Values&... values);
    void addBuffer(protocol::BufferId buffer);
    std::uint64_t finishCommand(const char* kind, std::string_view detail = {}, bool writes = false);

    transport::Ranks& _ranks;
    const bool _hashesData;
    std::uint64_t _rounds = 0;
    std::vector<std::byte> _words; // of the present command
    std::map<protocol::BufferId, Memory> _memory;
    std::set<protocol::BufferId> _reclaimed; // which the application may change unseen
    std::map<protocol::TaskId, Write> _writes;
};

} // namespace jcl::engine
