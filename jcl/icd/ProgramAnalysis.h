#pragma once

#include <jcl/icd/Program.h>
#include <jcl/protocol/KernelCall.h>

#include <map>
#include <mutex>

namespace jcl::access {
class Analysis;
} // namespace jcl::access

namespace jcl::icd {

/// What jclc proves of a built program, and the same program built for splitting. Each is made when it is first worth
/// having. Thread-safe.
class ProgramAnalysis {
public:
    ProgramAnalysis(Source source, source::LineMap lines) : _source(std::move(source)), _lines(std::move(lines)) {}

    /// Narrows the call's buffers to the bytes that it touches, and lets the virtual device split it where that may
    /// pay. `onSpreadData` says that a split kernel has written one of them. `onSharedInput` says that
    /// one is meant only to be read, and that several devices may do so. Returns whether it may be split.
    bool refine(protocol::KernelCall& call, const Device& device, bool onSpreadData, bool onSharedInput);

private:
    bool split(protocol::KernelCall& call, const Device& device, bool anyhow);
    std::shared_ptr<const protocol::Signature> splittable(const protocol::KernelCall& call, const Device& device);

    const Source _source;
    const source::LineMap _lines;
    std::mutex _mutex;
    std::shared_ptr<const access::Analysis> _analysis;
    Source _twin;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _twinKernels;
    std::map<std::string, bool> _wasSplit; // each kernel's last launch
};

} // namespace jcl::icd
