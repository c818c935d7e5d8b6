#pragma once

#include <jcl/protocol/Ids.h>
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
    std::uint64_t stride = 0; ///< For each step of the last dimension, or each group of it.
    std::int64_t shift = 0;
    std::uint64_t haloBefore = 0;
    std::uint64_t haloAfter = 0;
    bool clip = false;
    bool wrap = false;
    std::uint64_t planes = 1;
    std::uint64_t planeStride = 0;                ///< 0 if it has no planes.
    std::shared_ptr<const RangeTable> table = {}; ///< Of `Ranges`, in a call.
    std::shared_ptr<const Reach> reach = {};      ///< If inferred, the bytes. The rest then only guides the layout.

    /// Whether its place is a linear function of the step.
    [[nodiscard]] bool isLinear() const { return kind == Kind::Slice || kind == Kind::PerGroup; }
    [[nodiscard]] bool hasHalo() const { return haloBefore > 0 || haloAfter > 0 || (reach && reach->hasHalo); }
};

enum class AccessMode : std::uint8_t { In, Out, InOut, Overwrite };

/// How one argument touches its buffer.
struct BufferAccess {
    BufferId buffer;
    std::uint64_t bufferBytes = 0;
    AccessMode mode = AccessMode::InOut;
    AccessPattern pattern;
    Interval view = {}; ///< Unless empty, the bytes that a kernel as written takes for all of the buffer.

    [[nodiscard]] bool writes() const { return mode != AccessMode::In; }
};

/// One argument. Its parameter says which member counts; for a reduction object, none does.
struct CallArgument {
    std::string value = {}; ///< Also the shape of an image, or the modes of a sampler.
    std::uint64_t localBytes = 0;
    BufferAccess access = {};

    [[nodiscard]] bool isBuffer() const { return access.buffer != BufferId(); }
};

struct Balancing {
    enum class Kind : std::uint8_t { Adaptive, Even, Proportional, Chunks, Nonuniform, RoundRobin, ShortestQueue };

    Kind kind = Kind::Adaptive;
    std::vector<double> speeds = {}; ///< One for each of the call's devices, or none.
    std::uint64_t chunkSteps = 0;
    std::uint64_t gpuChunks = 1; ///< That a GPU takes at a time.

    [[nodiscard]] bool inChunks() const { return kind == Kind::Chunks || kind == Kind::Nonuniform; }
    [[nodiscard]] bool takesOneDevice() const { return kind == Kind::RoundRobin || kind == Kind::ShortestQueue; }
};

/// A job that has been checked against its kernel's signature.
struct KernelCall {
    std::shared_ptr<const ProgramSource> source;
    std::shared_ptr<const Signature> signature;
    NdRange range;
    std::vector<CallArgument> arguments;
    std::vector<DeviceId> devices; ///< Those that it may use.
    Balancing balancing;
    Interval only = {}; ///< If not empty, a call that cannot be split runs just these steps.
    Reducing reducing = {};
    bool timed = false;          ///< Its outcome tells when it ran.
    bool anyDevice = false;      ///< It may also use devices that join later.
    bool yields = false;         ///< It runs whole while its devices have other clients.
    double limitSeconds = 0;     ///< Unless 0, it is cancelled once it has run for so long.
    std::string whyUnknown = {}; ///< Why nothing could be inferred of its bare buffers.

    /// Whether its order among such calls on its device shows, even where they share no data.
    [[nodiscard]] bool keepsTurn() const {
        return source->asWritten() &&
               ((timed && devices.size() == 1) || source->traits.prints || source->traits.keepsState);
    }
    /// As the user wrote it: of a generated kernel, that of the function which it calls.
    [[nodiscard]] std::string_view functionName() const {
        const std::string_view name = signature->name;
        return name.substr(reducing.generated() ? std::min(name.size(), Reducing::kernelPrefix.size()) : 0);
    }
    /// For a message, such as "kernel 'add'".
    [[nodiscard]] std::string label() const {
        return (reducing.generated() ? "reduction '" : "kernel '") + std::string(functionName()) + "'";
    }
    [[nodiscard]] bool reduces() const { return !reducing.objects.empty(); }
};

} // namespace jcl::protocol
