#pragma once

#include <jcl/api/GridProgram.h>

namespace jcl::detail {

/// Gives a job's bare buffers what jclc proves of them, and tests its declarations against that.
class JobInference {
public:
    /// Has the program analysed, if that could matter, while the caller has it built.
    JobInference(const Access::JobState& job, GridProgram& program, const Access::GridState& grid);

    /// Arguments of the call that name one buffer have one id. It may fix the call's group.
    Refutation applyTo(const std::shared_ptr<protocol::KernelCall>& call) const;

private:
    const Access::JobState& _job;
    const Access::GridState& _grid;
    std::vector<std::size_t> _bare;
    bool _declares = false;
    std::shared_future<std::shared_ptr<const access::Analysis>> _analysis;
};

} // namespace jcl::detail
