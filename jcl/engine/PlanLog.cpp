#include <jcl/engine/PlanLog.h>

#include <fmt/core.h>

namespace jcl::engine {
namespace {

using namespace protocol; // NOLINT(google-build-using-namespace): all here is about instructions

struct OperationText {
    static std::string bytesOf(WindowId window, const Strided& bytes) {
        return fmt::format("bytes {} to {}{} of window {}", bytes.begin, bytes.begin + bytes.length,
                           bytes.isPlain() ? "" : fmt::format(" in {} rows {} apart", bytes.count, bytes.pitch),
                           window.value);
    }

    std::string operator()(const Peek& one) const { return "peek at " + bytesOf(one.window, one.bytes); }
    std::string operator()(const FindBounds& one) const { return fmt::format("find the bounds of {} bytes", one.size); }
    std::string operator()(const Build& one) const { return fmt::format("build program {:x}", one.source->id.value); }
    std::string operator()(const Forget& one) const { return fmt::format("forget program {:x}", one.program.value); }
    std::string operator()(const Allocate& one) const { return "allocate " + bytesOf(one.window, one.bytes); }
    std::string operator()(const Release& one) const { return fmt::format("release window {}", one.window.value); }
    std::string operator()(const Upload& one) const { return "upload " + bytesOf(one.window, one.bytes); }
    std::string operator()(const Download& one) const { return "download " + bytesOf(one.window, one.bytes); }
    std::string operator()(const Fill& one) const { return "fill " + bytesOf(one.window, one.bytes); }
    std::string operator()(const Copy& one) const {
        return fmt::format("copy {} to {}", bytesOf(one.from, one.bytes), bytesOf(one.to, one.destination()));
    }
    std::string operator()(const Send& one) const {
        return fmt::format("send {} to device {}", bytesOf(one.window, one.bytes), one.peer.value);
    }
    std::string operator()(const Receive& one) const {
        return fmt::format("receive {} from #{}", bytesOf(one.window, one.bytes), one.send.value);
    }
    std::string operator()(const ConnectPeer& one) const { return fmt::format("connect to device {}", one.peer.value); }
    std::string operator()(const DisconnectPeer& one) const {
        return fmt::format("disconnect from device {}", one.peer.value);
    }
    std::string operator()(const Launch& one) const {
        return fmt::format("launch steps {} to {} of kernel {} of program {:x}", one.steps.begin, one.steps.end,
                           one.kernel, one.program.value);
    }
    std::string operator()(const GrantAccess& one) const {
        return fmt::format("grant the host access of task {}", one.task.value);
    }
};

} // namespace

std::string describe(const Instruction& instruction) {
    const Location location = instruction.location;
    std::string line =
        fmt::format("#{} {}: {}{}", instruction.id.value,
                    location.isClient() ? "in the client" : fmt::format("on device {}", location.device().value),
                    std::visit(OperationText(), instruction.operation), instruction.after.empty() ? "" : ", after");
    for (const InstructionId id : instruction.after)
        line += fmt::format(" #{}", id.value);
    return line;
}

} // namespace jcl::engine
