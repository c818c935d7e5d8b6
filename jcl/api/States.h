#pragma once

#include <jcl/Grid.h>
#include <jcl/protocol/Outcome.h>
#include <jcl/source/SourceFiles.h>

#include <mutex>
#include <optional>

// What lies behind the public handles.

namespace jcl::access {
class Analysis;
}

namespace jcl::engine {
class Engine;
class TaskHandle;
} // namespace jcl::engine

namespace jcl::detail {
class DeviceRegistry;
class RangeSource;
class GridPrograms;

/// `analysis`, if given, holds for every device.
Program makeProgram(source::SourceFiles sources, std::shared_ptr<const access::Analysis> analysis = {});

/// A declaration of an argument that is provably too small.
struct DeclarationError {
    std::string message; ///< Empty if there is none.
    std::size_t argument = 0;
    std::size_t element = 0;
};

/// What `checkJob` makes of a job.
struct CheckedJob {
    std::shared_ptr<const protocol::KernelCall> call;
    std::shared_ptr<const source::LineMap> lines; ///< The line map of the program that the call runs.
    DeclarationError declarationError;
};
} // namespace jcl::detail

namespace jcl {

struct Program::State {
    source::SourceFiles sources;
    std::uint64_t hash;                               ///< The hash of `sources`.
    std::shared_ptr<const access::Analysis> analysis; ///< Null unless it is known beforehand.
};

struct Pattern::State {
    static constexpr std::size_t mostPlanes = 1 << 24;

    protocol::AccessPattern pattern; ///< In elements.
    std::shared_ptr<detail::RangeSource> ranges = {};
};

struct Policy::State {
    protocol::Balancing balancing;
};

struct Argument::State {
    /// Archives store these values.
    enum class Kind : std::uint8_t { Value, Literal, Local, Buffer, BareBuffer, Object };

    Kind kind;
    ElementType type = {};
    std::string value = {}; ///< The bytes of a value or an identity, or the text of a literal.
    std::uint64_t localBytes = 0;
    AnyBuffer buffer = {};
    protocol::AccessMode mode = protocol::AccessMode::InOut;
    protocol::AccessPattern pattern = {}; ///< In elements.
    std::shared_ptr<detail::RangeSource> ranges = {};
    Operator op = Operator::Sum;
    std::string function = {}; ///< If not empty, it takes the place of `op`.
    bool accumulates = false;  ///< An object whose old contents count.

    [[nodiscard]] bool isBuffer() const { return kind >= Kind::Buffer; }
};

struct Device::State {
    protocol::DeviceInfo info;
    protocol::DeviceId id;
};

struct DeviceReport::State {
    Device device;
    protocol::DeviceStats stats;
};

struct Report::State {
    double seconds;
    std::vector<DeviceReport> devices;
    protocol::Recovery recovery;
    protocol::Placement placement;
};

struct Future::State {
    std::weak_ptr<engine::Engine> engine; ///< Expires only once the job has ended, or while the grid waits for it.
    std::vector<std::shared_ptr<engine::TaskHandle>> handles; ///< A collective has several, or none.
    std::shared_ptr<const detail::DeviceRegistry> devices;
    std::shared_ptr<const source::LineMap> lines = {}; ///< May be null.
};

class Grid::State {
public:
    std::shared_ptr<engine::Engine> engine;
    std::shared_ptr<const detail::DeviceRegistry> devices;
    std::shared_ptr<detail::GridPrograms> programs;
    std::string inferenceCache = {}; ///< Empty if inference is off.
};

struct Job::State {
    static constexpr std::size_t mostArguments = 4096;

    /// One to three sizes, or none.
    using Extent = std::vector<std::uint64_t>;

    /// The last result of checking the job, which holds until the job is changed. A copy starts empty.
    struct Checked {
        Checked() = default;
        Checked(const Checked& /*other*/) {}
        Checked& operator=(const Checked&) = delete;

        std::mutex mutex;
        std::shared_ptr<const detail::DeviceRegistry> grid;
        std::size_t devices = 0; ///< How many devices the grid had.
        detail::CheckedJob result;
    };

    Kernel kernel;
    Extent range;
    Extent group;
    Extent offset;
    std::vector<std::optional<Argument>> arguments;
    std::optional<std::vector<Device>> devices;
    protocol::Balancing balancing;
    bool elementwise = false; ///< It is a `Reduction`, and the kernel's name is that of its function.
    bool repeatable = false;
    bool isOpenMpLoop = false; ///< The job is an OpenMP loop, so an overrun is reported as leaving what is mapped.
    double limitSeconds = 0;
    mutable Checked checked;
};

} // namespace jcl
