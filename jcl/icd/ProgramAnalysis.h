#pragma once

#include <jcl/icd/Program.h>
#include <jcl/protocol/KernelCall.h>

#include <map>
#include <mutex>

namespace jcl::access {
class Analysis;
} // namespace jcl::access

namespace jcl::icd {

/// What jclc proves of a built program, and a second build of the program for splitting. Each is made when a launch
/// first needs it. Thread-safe.
class ProgramAnalysis {
public:
    ProgramAnalysis(Source source, source::LineMap lines) : _source(std::move(source)), _lines(std::move(lines)) {}

    /// Narrows the call's buffers to the bytes that it accesses, and lets the virtual device split it where that may
    /// pay. `onSpreadData`: a split kernel has written one of the buffers. `onSharedInput`: one of them is read-only,
    /// and several devices may read it. Returns whether the call may be split.
    bool refine(protocol::KernelCall& call, const Device& device, bool onSpreadData, bool onSharedInput);

private:
    std::string split(protocol::KernelCall& call, const Device& device, bool onSpreadData);
    std::string useSplitBuild(protocol::KernelCall& call, const Device& device);

    const Source _source;
    const source::LineMap _lines;
    std::mutex _mutex;
    std::shared_ptr<const access::Analysis> _analysis;
    Source _splitSource;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _splitKernels;
    std::map<std::string, bool> _wasSplit; // whether each kernel's last launch was split
};

} // namespace jcl::icd
