#pragma once

#include <jcl/protocol/Instruction.h>
#include <jcl/worker/SharedLoadTable.h>

#include <map>

namespace jcl::worker {

/// Posts one client's memory, traffic and kernel in the `SharedLoadTable`, for the worker's status. Not thread-safe.
class UsageMeter {
public:
    explicit UsageMeter(SharedLoadTable& loadTable) : _loadTable(loadTable) {}

    void queued(const protocol::Instruction& instruction);
    void ended(const protocol::Completion& completion);

private:
    SharedLoadTable& _loadTable;
    std::map<protocol::InstructionId, protocol::Activity> _transfers;
    std::map<protocol::InstructionId, protocol::ProgramId> _builds;
    std::map<protocol::ProgramId, std::vector<std::string>> _kernels;
    std::map<protocol::WindowId, std::uint64_t> _windows;
    std::uint64_t _memoryBytes = 0;
    std::pair<protocol::ProgramId, std::uint64_t> _lastKernel;
};

} // namespace jcl::worker
