#pragma once

#include <jcl/cli/job/Outputs.h>
#include <jcl/cli/job/Step.h>
#include <jcl/cli/job/Until.h>
#include <jcl/cli/job/Workspace.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace jcl::cli {

/// A job file, checked as far as it can be without a device, with its program read and its data loaded.
class JobFile {
public:
    /// A step, which runs in every `every`th round, counting from 1.
    struct Entry {
        std::unique_ptr<Step> step;
        std::size_t every;
    };

    using Steps = std::vector<Entry>;

    /// Throws jcl::Error, naming the file, the place and the cause.
    explicit JobFile(const std::string& path, const Overrides& overrides = {});
    JobFile(const JobFile&) = delete;
    JobFile& operator=(const JobFile&) = delete;

    /// Reads the JSON, and checks only its version and its top level.
    static Node readRoot(const std::string& path);

    [[nodiscard]] const Node& root() const { return _root; }
    [[nodiscard]] const Program& program() const { return _program; }

    /// What runs before the rounds, in each, and after them.
    [[nodiscard]] const Steps& setup() const { return _setup; }
    [[nodiscard]] const Steps& steps() const { return _steps; }
    [[nodiscard]] const Steps& finish() const { return _finish; }

    /// The number of rounds, unless `until` ends them early.
    [[nodiscard]] std::size_t repeat() const { return _repeat; }

    [[nodiscard]] const std::optional<Until>& until() const { return _until; }
    [[nodiscard]] const Outputs& outputs() const { return _outputs; }
    [[nodiscard]] const Workspace& workspace() const { return _workspace; }
    [[nodiscard]] Workspace& workspace() { return _workspace; }

    /// Calls `action` with `round` as the current round, or with none. After the first round, errors get its number.
    template <class Action> void during(std::optional<std::size_t> round, const Action& action) {
        _workspace.setRound(round);
        try {
            action();
        } catch (const JobFileError& error) {
            throw round.value_or(0) == 0 ? error : error.inRound(*round);
        }
    }

    /// Prepares every step and passes it to `action`. A repeated step is prepared for its first two runs and its
    /// last, which reveal nearly every mistake in an expression that uses `round`.
    void dryRun(const std::function<void(Step&)>& action);

private:
    Steps readSteps(std::string_view key, const Policy& policy);

    Node _root;
    Workspace _workspace;
    std::size_t _repeat;
    Outputs _outputs;
    std::optional<Until> _until;
    Program _program;
    Steps _setup;
    Steps _steps;
    Steps _finish;
};

} // namespace jcl::cli
