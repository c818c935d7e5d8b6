#pragma once

#include <jcl/icd/Program.h>
#include <jcl/protocol/KernelCall.h>

#include <map>

namespace jcl::icd {

/// A program's build for splitting. A CPU has it with the first build, and a GPU makes it while it computes. Not
/// thread-safe.
class SplitBuild {
public:
    explicit SplitBuild(Source written) : _written(std::move(written)) {}

    [[nodiscard]] bool isStarted() const { return _source != nullptr; }
    [[nodiscard]] bool isInUse() const { return _inUse; }

    /// Starts the build, and returns whether it is ready within `patience` seconds.
    bool becomesReady(double patience);

    /// Waits for the build, and changes a call of the first build to it. Otherwise says why it cannot run the call.
    std::string apply(protocol::KernelCall& call, const Device& device);

private:
    const Source& source();

    const Source _written;
    Source _source;
    bool _inUse = false;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _kernels;
};

} // namespace jcl::icd
