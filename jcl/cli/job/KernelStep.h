#pragma once

#include <jcl/cli/job/Arguments.h>
#include <jcl/cli/job/Step.h>

#include <vector>

namespace jcl::cli {

/// Runs a kernel or a reduction. An unchanged Job is the cheapest to submit, so the step caches one for each
/// arrangement of its buffers that swaps produce, and updates only what depends on `round`.
class KernelStep : public Step {
public:
    KernelStep(const Node& node, Workspace& workspace, const Program& program, const Policy& policy);

    void prepare() override;
    void validate(const Grid& grid) const override;
    [[nodiscard]] bool check(const Grid& grid) const override;
    std::optional<Future> start(const Grid& grid) override;

private:
    void setSizes(Job& job);
    void setArgument(Job& job, std::size_t index, const StepArgument& argument) const;
    [[nodiscard]] const Node& argumentNode(std::size_t index) const;
    [[nodiscard]] bool hasCurrentBuffers(const Job& job) const;

    Workspace& _workspace;
    Job _baseJob; ///< What each cached job starts as: everything but the arguments.
    bool _sizesVary = false;
    std::vector<StepArgument> _arguments;
    std::vector<std::size_t> _varyingArguments;
    std::vector<Job> _jobs;
    Job* _job = nullptr; ///< The one that is prepared.
};

} // namespace jcl::cli
