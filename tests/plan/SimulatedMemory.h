#pragma once

#include <jcl/protocol/Instruction.h>
#include <tests/support/ModelJob.h>

#include <map>

namespace jcl::plan {

/// The windows of simulated devices, on which instructions really move or compute their bytes.
///
/// What a real device might do, such as lack a window that it could not allocate, throws runtime_error. What no plan
/// may ask for, such as more memory than the device has, throws logic_error.
class SimulatedMemory {
public:
    using Bytes = std::vector<std::uint8_t>;

    void allocate(protocol::Location device, const protocol::Allocate& allocate, std::uint64_t limit);
    void release(protocol::WindowId window) { _windows.erase(window); }

    /// Runs an instruction that moves bytes. Any other is passed over.
    void move(const protocol::Instruction& instruction);

    /// What a kernel sees through one of its arguments.
    struct Pointer {
        protocol::Interval bytes;
        std::uint8_t* memory;
        std::uint8_t& operator()(std::uint64_t index) const;
    };
    Pointer pointer(protocol::Location device, const protocol::LaunchArgument& argument);

    /// The kernel's buffers have `size`. It takes each byte that it reads for `error` more than it is.
    void launch(protocol::Location device, const protocol::Launch& launch, const test::ModelJob& job,
                std::uint64_t size, int error);

    [[nodiscard]] std::size_t windows() const { return _windows.size(); }

private:
    struct Window {
        protocol::Location device;
        protocol::Interval bytes;
        std::uint64_t used;
        Bytes memory;
    };

    std::uint8_t* at(protocol::Location device, protocol::WindowId window, protocol::Interval bytes);

    std::map<protocol::WindowId, Window> _windows;
    std::map<protocol::InstructionId, Bytes> _sent;
};

} // namespace jcl::plan
