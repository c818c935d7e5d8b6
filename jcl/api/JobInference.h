#pragma once

#include <jcl/access/Inference.h>
#include <jcl/api/GridProgram.h>

namespace jcl::detail {

/// Gives a job's bare buffers what jclc proves of them, and tests the job against that.
class JobInference {
public:
    /// Has the program analysed, if that could matter, while the caller has it built.
    JobInference(const Internals::JobState& job, GridProgram& program, const Internals::GridState& grid);

    /// Arguments of the call that name one buffer have one id. It may fix the call's group. Throws ArgumentError if
    /// the job must not run at all: it is sure to overrun a buffer, or it uses the value of a reduction object.
    DeclarationError applyTo(const std::shared_ptr<protocol::KernelCall>& call) const;

private:
    void checkObjects(const protocol::KernelCall& call) const;
    [[noreturn]] void refuse(const protocol::KernelCall& call, const access::Inference::Overrun& overrun) const;
    [[nodiscard]] std::string betterRangeFor(protocol::KernelCall call) const;
    [[nodiscard]] const Internals::BufferState& bufferOf(std::size_t argument) const;

    const Internals::JobState& _job;
    const Internals::GridState& _grid;
    std::vector<std::size_t> _bare;
    bool _declares = false;
    std::shared_future<std::shared_ptr<const access::Analysis>> _analysis;
};

} // namespace jcl::detail
