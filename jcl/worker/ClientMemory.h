#pragma once

#include <jcl/protocol/Message.h>
#include <transport/Descriptor.h>

#include <map>

namespace jcl::worker {

/// An executor's mappings of the memory that its client shares. Not thread-safe.
class ClientMemory {
public:
    /// `files` came from the client: its shared memory, and the ends of its `KillSwitch`. Returns whether instructions
    /// may name that memory from now on.
    bool adopt(std::vector<transport::Descriptor> files);

    /// Turns the batch's shared addresses into pointers. Throws if one is not valid.
    void resolve(protocol::Batch& batch);

private:
    struct Block {
        std::shared_ptr<std::byte> memory;
        std::uint64_t size;
    };

    std::byte* pointerTo(const protocol::SharedAddress& address, std::uint64_t bytes);

    std::vector<transport::Descriptor> _files;
    std::map<std::uint64_t, Block> _blocks; // by offset
};

} // namespace jcl::worker
