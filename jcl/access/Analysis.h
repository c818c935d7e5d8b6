#pragma once

#include <jcl/access/Inference.h>

#include <mutex>

namespace jcl::access {

/// A program's summaries, one for each of its readings, and a cache of its kernels' inferences. An inference holds for
/// all the readings at once. Thread-safe.
class Analysis : public std::enable_shared_from_this<Analysis> {
public:
    /// The usual `most` for an inference that is unlikely to save much.
    static constexpr std::uint64_t manyInferences = 64;

    Analysis(std::vector<Summary> summaries, source::LineMap lines);

    /// Why nothing is known of the kernel, with the line. Empty if something is.
    [[nodiscard]] std::string whyUnknown(const std::string& kernel) const;

    /// Whether the bytes that the kernel accesses depend on the size of its work-groups.
    [[nodiscard]] bool observesGroup(const std::string& kernel) const;

    /// Whether anything is known of the kernel, and no launch of it writes through that parameter.
    [[nodiscard]] bool onlyReads(const std::string& kernel, std::size_t parameter) const;

    /// The "file:line" of a `ResultUse` of that parameter. Empty if none is known.
    [[nodiscard]] std::string resultUseOf(const std::string& kernel, std::size_t parameter) const;

    /// The call's inference, which must not outlive this object. Null if nothing is known. It is also null if it is not
    /// cached, and the kernel has had `most` inferences. Throws TimedOut.
    [[nodiscard]] std::shared_ptr<const Inference> infer(const std::string& kernel, const protocol::KernelCall& call,
                                                         std::uint64_t most = UINT64_MAX, Deadline deadline = {}) const;

    /// Like `infer`, but first sets the dimension along which the call is best cut.
    [[nodiscard]] std::shared_ptr<const Inference> cutAndInfer(const std::string& kernel, protocol::KernelCall& call,
                                                               std::uint64_t most = UINT64_MAX,
                                                               Deadline deadline = {}) const;

    /// Runs work on another thread.
    using Behind = std::function<void(std::function<void()>)>;

    /// The call's `indirection`, which keeps this object alive. Null if it has none, or if the kernel's launches differ
    /// so often that working it out would not pay. With `behind`, it narrows nothing until that has worked it out.
    [[nodiscard]] std::shared_ptr<const protocol::Indirection>
    indirectionOf(const std::string& kernel, const std::shared_ptr<const Inference>& inference,
                  const Behind& behind = {}) const;

private:
    struct Entry {
        void add(const KernelSummary& kernel);

        std::vector<const KernelSummary*> readings;
        WhyUnknown whyUnknown = {};
        std::vector<std::size_t> scalars = {};
        bool observesGroup = false;
        mutable std::map<std::string, std::shared_ptr<const Inference>> inferences = {};
        mutable std::uint64_t made = 0;
    };

    const std::vector<Summary> _summaries;
    WhyUnknown _whyUnknown; // of all kernels
    const source::LineMap _lines;
    std::map<std::string, Entry> _kernels;
    mutable std::mutex _mutex;
};

} // namespace jcl::access
