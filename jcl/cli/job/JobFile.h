#pragma once

#include <jcl/Job.h>
#include <jcl/cli/job/Workspace.h>

#include <string>
#include <vector>

namespace jcl::cli {

/// A job file, checked as far as it can be without a device, with its program read and its data loaded.
class JobFile {
public:
    /// One of its steps.
    struct Step {
        Job job;
        const Node* node; ///< Gives errors their place.
    };

    /// Throws jcl::Error, naming the file, the place and the cause.
    explicit JobFile(const std::string& path, const Overrides& overrides = {});
    JobFile(const JobFile&) = delete;
    JobFile& operator=(const JobFile&) = delete;

    /// The jobs borrow this object's memory, so no copy of one may outlive it.
    [[nodiscard]] const std::vector<Step>& steps() const { return _steps; }

    /// How many times the steps run.
    [[nodiscard]] std::size_t repeat() const { return _repeat; }

    /// The buffers to save after the last step.
    [[nodiscard]] std::vector<const NamedBuffer*> outputs() const { return _workspace.outputs(); }

private:
    Node _root;
    Workspace _workspace;
    std::vector<Step> _steps;
    std::size_t _repeat = 1;
};

} // namespace jcl::cli
