#pragma once

#include <jcl/protocol/Instruction.h>
#include <jcl/system/KillSwitch.h>

#include <set>

namespace jcl::engine {

/// The client's record of the shared memory that one executor on this machine has mapped. Not thread-safe.
class MappedBlocks {
public:
    /// What the executor needs to map it; see `worker::ClientMemory`. Empty if this process can share none.
    [[nodiscard]] std::vector<int> files() const;

    /// Its block is empty if the memory is private.
    protocol::SharedAddress addressOf(const std::byte* pointer);

    /// Now and then, the blocks that the executor has mapped and the client has freed since.
    std::vector<std::uint64_t> takeFreed();

    /// Ends the executor. One that is only frozen would otherwise write to the buffers again when it wakes.
    void revoke() const { _killSwitch.pull(); }

private:
    const system::KillSwitch _killSwitch;
    std::set<std::uint64_t> _mapped;
    std::size_t _lastLive = 0;
};

} // namespace jcl::engine
