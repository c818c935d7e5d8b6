#pragma once

#include <jcl/access/Inference.h>
#include <jcl/api/GridProgram.h>

namespace jcl::detail {

/// Declares a job's bare buffers from what jclc proves, and checks the job's own declarations against the proof.
class JobInference {
public:
    /// Starts the program's analysis in the background, if the job could use it, so that it overlaps the build.
    JobInference(const Internals::JobState& job, GridProgram& program, const Internals::GridState& grid);

    /// Arguments that name one buffer must have one id. This may fix the call's group size and its cut. Throws
    /// ArgumentError if the job must not run at all: it is sure to overrun a buffer, or it uses the value of a
    /// reduction object.
    DeclarationError applyTo(const std::shared_ptr<protocol::KernelCall>& call, bool forShares) const;

private:
    void checkObjects(const protocol::KernelCall& call) const;
    [[noreturn]] void refuse(const protocol::KernelCall& call, const access::Inference::Overrun& overrun) const;
    [[nodiscard]] std::string betterRangeFor(protocol::KernelCall call) const;
    [[nodiscard]] const Internals::BufferState& bufferOf(std::size_t argument) const;

    const Internals::JobState& _job;
    const Internals::GridState& _grid;
    std::vector<std::size_t> _bare;
    bool _declares = false;
    bool _declaresSlices = false;
    std::shared_future<std::shared_ptr<const access::Analysis>> _analysis;
};

} // namespace jcl::detail
