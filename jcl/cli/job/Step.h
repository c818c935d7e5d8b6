#pragma once

#include <jcl/Grid.h>
#include <jcl/cli/job/Node.h>

#include <optional>

namespace jcl::cli {

/// One step of a job file. `prepare` comes before each use of the others. Mistakes throw JobFileError.
class Step {
public:
    explicit Step(const Node& node) : _node(node) {}
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    virtual ~Step() = default;

    /// The step's JSON, which gives errors their place in the file.
    [[nodiscard]] const Node& node() const { return _node; }

    /// Evaluates the step for the workspace's current round, with the buffers that its names now refer to.
    virtual void prepare() {}

    /// Throws what `start` would, and runs nothing.
    virtual void validate(const Grid& /*grid*/) const {}

    /// Tests its declarations on the present data, as `Job::check` does. Returns whether it has any.
    [[nodiscard]] virtual bool check(const Grid& /*grid*/) const { return false; }

    /// Does not wait. Only a kernel or a reduction has a future.
    virtual std::optional<Future> start(const Grid& grid) = 0;

private:
    const Node& _node;
};

} // namespace jcl::cli
