#pragma once

#include <jcl/access/Summary.h>
#include <jcl/protocol/KernelCall.h>

#include <deque>
#include <mutex>

namespace jcl::access {

/// The reads of one launch at indices that are loaded from buffers. Thread-safe.
///
/// Once the values in those buffers are bounded, the inference is repeated for each of some segments of the range.
/// A load then gives a number within the bounds of the bytes that it may read, which may in turn bound other loads.
class IndirectReads {
public:
    /// `call` has the inferred declarations. `kernel` must outlive this object.
    IndirectReads(const KernelSummary& kernel, protocol::KernelCall call);

    /// Empty if no read would gain from bounds.
    [[nodiscard]] const std::vector<protocol::Indirection::Source>& sources() const { return _sources; }

    [[nodiscard]] protocol::Indirection::Tables narrow(const protocol::Indirection::Bounds& bounds) const;

    /// Like `narrow`, but does not wait. It gives no tables while another thread infers some, and nothing at all if
    /// these have yet to be inferred.
    [[nodiscard]] std::optional<protocol::Indirection::Tables>
    tryNarrow(const protocol::Indirection::Bounds& bounds) const;

private:
    [[nodiscard]] std::size_t firstNaming(std::size_t argument) const;
    bool addSources(const Access& access);
    [[nodiscard]] std::optional<protocol::Indirection::Tables> known(const protocol::Indirection::Bounds& bounds) const;
    [[nodiscard]] protocol::Indirection::Tables infer(const protocol::Indirection::Bounds& bounds) const;

    const KernelSummary& _kernel;
    const protocol::KernelCall _call;
    std::vector<protocol::Indirection::Source> _sources;
    std::set<std::size_t> _targets; // the first arguments to name the buffers that are read so
    mutable std::mutex _mutex;
    mutable std::deque<std::pair<protocol::Indirection::Bounds, protocol::Indirection::Tables>> _recent;
};

} // namespace jcl::access
