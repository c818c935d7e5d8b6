#include <jcl/worker/ClientMemory.h>

#include <jcl/protocol/Wire.h>
#include <jcl/system/KillSwitch.h>
#include <jcl/system/SharedMemory.h>

namespace jcl::worker {

bool ClientMemory::adopt(std::vector<transport::Descriptor> files) {
    if (files.size() == 3 && system::KillSwitch::agree(files[1].get()))
        _files = std::move(files);
    return !_files.empty();
}

std::byte* ClientMemory::pointerTo(const protocol::SharedAddress& address, std::uint64_t bytes) {
    auto found = _blocks.find(address.block.begin);
    if (found == _blocks.end() && !_files.empty() && !address.block.empty()) {
        const system::SharedBlock block{address.block.begin, address.block.size()};
        found = _blocks.emplace(block.offset, Block{system::mapShared(_files.front().get(), block), block.size}).first;
    }
    if (found == _blocks.end() || bytes > found->second.size || address.offset > found->second.size - bytes)
        throw protocol::WireError("an instruction names memory that the client has not shared");
    return found->second.memory.get() + address.offset;
}

void ClientMemory::resolve(protocol::Batch& batch) {
    for (const std::uint64_t offset : batch.freed)
        _blocks.erase(offset);
    const auto resolveOne = [this]<class One>(One& one) {
        if constexpr (std::is_same_v<One, protocol::Upload> || std::is_same_v<One, protocol::Download>) {
            if (!one.shared.block.empty())
                one.host = pointerTo(one.shared, one.bytes.size());
        } else if constexpr (std::is_same_v<One, protocol::Launch>) {
            for (protocol::LaunchArgument& argument : one.arguments) {
                if (argument.kind == protocol::LaunchArgument::Kind::ClientMemory)
                    argument.host = pointerTo(argument.shared, argument.bytes.size());
            }
        }
    };
    for (protocol::Instruction& instruction : batch.instructions)
        std::visit(resolveOne, instruction.operation);
}

} // namespace jcl::worker
