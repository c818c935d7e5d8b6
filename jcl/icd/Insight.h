#pragma once

#include <jcl/icd/Binary.h>
#include <jcl/icd/Device.h>
#include <jcl/protocol/KernelCall.h>

#include <map>
#include <mutex>

namespace jcl::access {
class Analysis;
class Inference;
} // namespace jcl::access

namespace jcl::icd {

/// What jclc proves of a built program, and the same program built for splitting. Each is made when it is first worth
/// having. Thread-safe.
class Insight {
public:
    explicit Insight(Source source) : _source(std::move(source)) {}

    /// Narrows the call's buffers to the bytes that it touches, and lets the virtual device split it where that may
    /// pay. `onSpreadData` says that a split kernel has written one of them. Returns whether it may be split.
    bool refine(protocol::KernelCall& call, const Device& device, bool onSpreadData);

private:
    bool split(protocol::KernelCall& call, const Device& device, bool anyhow);
    std::shared_ptr<const protocol::Signature> splittable(const protocol::KernelCall& call, const Device& device);

    const Source _source;
    std::mutex _mutex;
    std::shared_ptr<const access::Analysis> _analysis;
    Source _twin;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _twinKernels;
    std::map<std::string, bool> _wasSplit; // each kernel's last launch
};

} // namespace jcl::icd
