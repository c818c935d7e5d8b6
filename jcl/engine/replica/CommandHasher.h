#pragma once

#include <jcl/protocol/LogEntry.h>
#include <transport/Ranks.h>

#include <map>
#include <set>

namespace jcl::engine {

/// Tells the ranks' ledger the hash of each command of one grid. Not thread-safe.
class CommandHasher {
public:
    /// Unless it `hashesData`, what the application writes may differ unseen.
    CommandHasher(transport::Ranks& ranks, bool hashesData) : _ranks(ranks), _hashesData(hashesData) {}

    /// Another thread's command must come on the same side of it on every rank.
    void noteRound() { ++_rounds; }

    /// These return whether it is a command. Observations are the same on all ranks anyway.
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

    /// The same turn, which also tells what it has written if its task is a write.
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
    std::uint64_t tell(const char* kind, std::string_view detail = {}, bool writes = false);

    transport::Ranks& _ranks;
    const bool _hashesData;
    std::uint64_t _rounds = 0;
    std::vector<std::byte> _words; // of the present command
    std::map<protocol::BufferId, Memory> _memory;
    std::set<protocol::BufferId> _reclaimed; // which the application may change unseen
    std::map<protocol::TaskId, Write> _writes;
};

} // namespace jcl::engine
