#pragma once

#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Indirection.h>
#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/protocol/RangeTable.h>
#include <jcl/protocol/Reach.h>
#include <jcl/protocol/Reducing.h>
#include <jcl/protocol/Signature.h>

#include <memory>
#include <string>
#include <vector>

namespace jcl::protocol {

/// Which part of a buffer a part of a job touches: in elements as the user gives it, in bytes in a `KernelCall`.
/// Archives store the values of the enums in this file.
struct AccessPattern {
    enum class Kind : std::uint8_t { Whole, Slice, PerGroup, Ranges };

    Kind kind = Kind::Whole;
    std::uint64_t stride = 0; ///< The distance between the slices of two adjacent steps, or of two groups.
    std::int64_t shift = 0;
    std::uint64_t haloBefore = 0;
    std::uint64_t haloAfter = 0;
    bool clip = false;
    bool wrap = false;
    std::uint64_t planes = 1;
    std::uint64_t planeStride = 0;                ///< 0 if it has no planes.
    std::shared_ptr<const RangeTable> table = {}; ///< For `Ranges`, in a `KernelCall`.
    std::shared_ptr<const Reach> reach = {};      ///< The inferred bytes. If set, the rest only guides the layout.

    /// Whether the position of the bytes is a linear function of the step.
    [[nodiscard]] bool isLinear() const { return kind == Kind::Slice || kind == Kind::PerGroup; }
    [[nodiscard]] bool hasHalo() const { return haloBefore > 0 || haloAfter > 0 || (reach && reach->hasHalo); }
    bool operator==(const AccessPattern&) const = default;
};

enum class AccessMode : std::uint8_t { In, Out, InOut, Overwrite };

/// How one argument touches its buffer.
struct BufferAccess {
    BufferId buffer;
    std::uint64_t bufferBytes = 0;
    AccessMode mode = AccessMode::InOut;
    AccessPattern pattern;
    Interval view = {}; ///< Unless empty, the sub-buffer that the kernel's pointer points to.

    bool operator==(const BufferAccess&) const = default;
    [[nodiscard]] bool writes() const { return mode != AccessMode::In; }
    /// Null unless the parts of a split launch must write to copies of the buffer.
    [[nodiscard]] const Merging* merging() const {
        return pattern.reach && pattern.reach->merging.way != Merging::Way::Proved ? &pattern.reach->merging : nullptr;
    }
};

/// One argument of a call. The parameter's kind says which field is used; a reduction object uses none.
struct CallArgument {
    std::string value = {}; ///< Also the shape of an image, or the modes of a sampler.
    std::uint64_t localBytes = 0;
    BufferAccess access = {};

    [[nodiscard]] bool isBuffer() const { return access.buffer != BufferId(); }
    [[nodiscard]] bool isImage() const { return isBuffer() && !value.empty(); }
};

/// A job's policy for sharing work among devices.
struct Balancing {
    /// Archives store these numbers, so a new kind goes at the end, and becomes `lastKind`.
    enum class Kind : std::uint8_t {
        Adaptive,
        Even,
        Proportional,
        Chunks,
        Nonuniform,
        RoundRobin,
        ShortestQueue,
        EarliestFinish
    };
    static constexpr Kind lastKind = Kind::EarliestFinish;

    Kind kind = Kind::Adaptive;
    std::vector<double> speeds = {}; ///< One for each of the call's devices, or none.
    std::uint64_t chunkSteps = 0;
    std::uint64_t gpuChunks = 1; ///< The chunks that a GPU takes at a time.

    /// `EarliestFinish` differs from `Adaptive` only in making one chunk of a job whose data fits on its devices.
    [[nodiscard]] bool isAdaptive() const { return kind == Kind::Adaptive || kind == Kind::EarliestFinish; }
    /// Whether the shares depend on measured times. Otherwise no probe runs, and a job may be repeatable.
    [[nodiscard]] bool dependsOnTiming() const { return kind != Kind::Even && speeds.empty(); }
    [[nodiscard]] bool inChunks() const { return kind == Kind::Chunks || kind == Kind::Nonuniform; }
    [[nodiscard]] bool takesOneDevice() const { return kind == Kind::RoundRobin || kind == Kind::ShortestQueue; }
};

/// A job that has been checked against its kernel's signature.
struct KernelCall {
    std::shared_ptr<const ProgramSource> source;
    std::shared_ptr<const Signature> signature;
    NdRange range;
    std::vector<CallArgument> arguments;
    std::vector<DeviceId> devices; ///< The devices that the call may use.
    Balancing balancing;
    Interval only = {}; ///< If not empty, a call that cannot be split runs just these steps.
    Reducing reducing = {};
    bool timed = false;          ///< The outcome must report when the call ran.
    bool anyDevice = false;      ///< The call may also use devices that join later.
    bool yields = false;         ///< The call runs unsplit while there is contention on its devices.
    double limitSeconds = 0;     ///< Unless 0, the call is cancelled once it has run this long.
    std::string whyUnknown = {}; ///< Why nothing could be inferred about the bare buffers.
    std::string whyWhole = {};   ///< If not empty, why the call must not be split, whatever it declares.
    std::shared_ptr<const Indirection> indirection = {};
    /// Although it has a `whyWhole`, its device runs it in chunks, so that the rest can split after a `NarrowJob`.
    bool awaitsFootprints = false;
    bool expectsDevices = false; ///< Members are about to join, so some of its work should be left for them.

    /// Whether such calls must keep their order on a device even with no shared data: the application could see it.
    [[nodiscard]] bool keepsOrder() const {
        return source->asWritten() &&
               ((timed && devices.size() == 1) || source->traits.prints || source->traits.keepsState);
    }
    /// The name that the user wrote. For a generated kernel, that is the name of the function that it calls.
    [[nodiscard]] std::string_view functionName() const {
        const std::string_view name = signature->name;
        return name.substr(reducing.generated() ? std::min(name.size(), Reducing::kernelPrefix.size()) : 0);
    }
    /// For a message, such as "kernel 'add'".
    [[nodiscard]] std::string label() const {
        return (reducing.generated() ? "reduction '" : "kernel '") + std::string(functionName()) + "'";
    }
    [[nodiscard]] bool reduces() const { return !reducing.objects.empty(); }
    [[nodiscard]] bool merges() const {
        return std::ranges::any_of(arguments, [](const CallArgument& one) { return one.access.merging() != nullptr; });
    }
};

} // namespace jcl::protocol
