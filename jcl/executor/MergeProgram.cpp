#include <jcl/executor/MergeProgram.h>

#include <jcl/Error.h>
#include <jcl/executor/DriverProgram.h>
#include <jcl/system/TaskPool.h>
#include <kernels/Embedded.h>

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <cstring>

namespace jcl::executor {
namespace {

using protocol::Combiner;
using protocol::MergedElement;

void check(const MergedElement& element) {
    const bool combines = element.combiner != Combiner::None;
    if (!std::has_single_bit(element.width) || element.width > (combines ? 8 : 16) || (combines && element.width < 4))
        throw BuildError(fmt::format("elements of {} bytes cannot be merged so", element.width));
}

/// The arguments, lanes and records are those of kernels/merge.cl. A *tile* is 32 neighbouring lanes.
template <class T> class HostKernels {
public:
    explicit HostKernels(const MergedElement& element) : _combiner(element.combiner) {
        const std::uint64_t identity = element.identity();
        if constexpr (sizeof(T) <= sizeof identity)
            _identities.fill(static_cast<T>(identity));
    }

    void count(const HostArguments& arguments) const {
        const std::uint64_t elements = arguments.numbers[0];
        auto* counts = reinterpret_cast<std::uint32_t*>(arguments.pointers[0]);
        inPieces(elements, [&](std::uint64_t begin, std::uint64_t end) {
            for (std::uint64_t first = begin; first < end; first += tile) {
                std::array<std::uint32_t, 2> sums{};
                for (const std::uint32_t changes : changesIn(arguments, first))
                    sums = {sums[0] + std::popcount(changes), sums[1] + (changes != 0 ? 1 : 0)};
                for (std::size_t i = 0; i < 2 && sums[0] > 0; ++i)
                    std::atomic_ref(counts[(2 * (first / arguments.numbers[1])) + i]) += sums[i];
            }
        });
    }

    void pack(const HostArguments& arguments) const {
        auto* words = reinterpret_cast<std::uint32_t*>(arguments.pointers[0]);
        auto* values = reinterpret_cast<T*>(arguments.pointers[0] + arguments.numbers[1]);
        const auto* copy = reinterpret_cast<const T*>(arguments.pointers[1]);
        for (std::uint64_t first = 0; first < arguments.numbers[0]; first += tile) {
            auto lane = static_cast<std::uint32_t>(first / lanes);
            for (std::uint32_t changes : changesIn(arguments, first)) {
                if (changes != 0)
                    std::ranges::copy(std::array{lane, changes, words[0]}, words + 2 + (std::size_t{3} * words[1]++));
                for (; changes != 0; changes &= changes - 1)
                    values[words[0]++] = copy[elementOf(lane, changes)];
                ++lane;
            }
        }
    }

    void apply(const HostArguments& arguments) const {
        const auto* entry = reinterpret_cast<const std::uint32_t*>(arguments.pointers[0]) + 2;
        const auto* values = reinterpret_cast<const T*>(arguments.pointers[0] + arguments.numbers[1]);
        auto* target = reinterpret_cast<T*>(arguments.pointers[1]);
        for (std::uint64_t i = 0; i < arguments.numbers[0]; ++i, entry += 3) {
            const T* value = values + entry[2];
            for (std::uint32_t changes = entry[1]; changes != 0; changes &= changes - 1)
                combine(target[elementOf(entry[0], changes)], *value++);
        }
    }

    void combineCopy(const HostArguments& arguments) const {
        const auto* copy = reinterpret_cast<const T*>(arguments.pointers[0]);
        auto* target = reinterpret_cast<T*>(arguments.pointers[1]);
        inPieces(arguments.numbers[0], [&](std::uint64_t begin, std::uint64_t end) {
            for (std::uint64_t i = begin; i < end; ++i) {
                if (copy[i] != _identities[0])
                    combine(target[i], copy[i]);
            }
        });
    }

private:
    static constexpr std::uint64_t lanes = 32;
    static constexpr std::uint64_t tile = lanes * 32;

    /// That of the lowest bit of `changes`.
    static std::uint64_t elementOf(std::uint64_t lane, std::uint32_t changes) {
        return (lane / lanes * tile) + (lanes * std::countr_zero(changes)) + (lane % lanes);
    }

    /// Calls `task(begin, end)` for whole tiles, on several threads.
    template <class Task> static void inPieces(std::uint64_t elements, Task task) {
        constexpr std::uint64_t piece = 256 * tile;
        system::inParallel((elements + piece - 1) / piece,
                           [&](std::size_t i) { task(i * piece, std::min((i + 1) * piece, elements)); });
    }

    /// For each lane of the tile that begins with the element `first`, a bit for each changed element.
    [[nodiscard]] std::array<std::uint32_t, lanes> changesIn(const HostArguments& arguments,
                                                             std::uint64_t first) const {
        const T* copy = reinterpret_cast<const T*>(arguments.pointers[1]) + first;
        const T* old = _combiner == Combiner::None ? reinterpret_cast<const T*>(arguments.pointers[2]) + first
                                                   : _identities.data();
        const std::uint64_t size = std::min(tile, arguments.numbers[0] - first);
        std::array<std::uint32_t, lanes> changes{};
        if (std::memcmp(copy, old, size * sizeof(T)) == 0)
            return changes;
        for (std::uint64_t row = 0; row < size; row += lanes) {
            for (std::uint64_t lane = 0; lane < std::min(lanes, size - row); ++lane)
                changes[lane] |= static_cast<std::uint32_t>(copy[row + lane] != old[row + lane]) << (row / lanes);
        }
        return changes;
    }

    void combine(T& old, T part) const {
        if constexpr (sizeof(T) == 4 || sizeof(T) == 8)
            part = combined(old, part);
        old = part;
    }

    [[nodiscard]] T combined(T old, T part) const {
        using Signed = std::make_signed_t<T>;
        using Real = std::conditional_t<sizeof(T) == 4, float, double>;
        switch (_combiner) {
        case Combiner::None:
            return part;
        case Combiner::Add:
            return old + part;
        case Combiner::AddFloat:
            return std::bit_cast<T>(std::bit_cast<Real>(old) + std::bit_cast<Real>(part));
        case Combiner::Min:
            return std::min<Signed>(old, part);
        case Combiner::Max:
            return std::max<Signed>(old, part);
        case Combiner::UnsignedMin:
            return std::min(old, part);
        case Combiner::UnsignedMax:
            return std::max(old, part);
        case Combiner::And:
            return old & part;
        case Combiner::Or:
            return old | part;
        case Combiner::Xor:
            break;
        }
        return old ^ part;
    }

    Combiner _combiner;
    std::array<T, tile> _identities{};
};

template <class T> BuiltProgram hostProgramFor(const MergedElement& element) {
    const auto kernels = std::make_shared<const HostKernels<T>>(element);
    BuiltProgram built{.signatures = {}, .kernels = {}, .asWritten = true};
    const auto add = [&](const char* name, std::size_t parameters, auto kernel) {
        protocol::Signature& signature = built.signatures.emplace_back();
        signature.name = name;
        signature.parameters.resize(parameters);
        built.kernels.emplace_back();
        built.hostKernels.emplace_back(std::bind_front(kernel, kernels));
    };
    const std::size_t ofScans = element.combiner == Combiner::None ? 8 : 6;
    add("jcl_count_changes", ofScans, &HostKernels<T>::count);
    add("jcl_pack_changes", ofScans, &HostKernels<T>::pack);
    add("jcl_apply_changes", 6, &HostKernels<T>::apply);
    add("jcl_combine_copy", 5, &HostKernels<T>::combineCopy);
    return built;
}

} // namespace

BuiltProgram buildMergeProgram(const Driver& driver, const MergedElement& element) {
    constexpr std::array types{"uchar", "ushort", "uint", "ulong", "uint4"};
    check(element);
    const bool isWide = element.width == 8;
    const std::string text = fmt::format(
        "{}#define T {}\n#define Signed {}\n#define Real {}\n#define WIDTH {}\n#define COMBINER {}\n"
        "#define IDENTITY {}UL\n{}",
        isWide && element.combiner == Combiner::AddFloat ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
        types.at(std::countr_zero(element.width)), isWide ? "long" : "int", isWide ? "double" : "float", element.width,
        static_cast<int>(element.combiner), element.identity(), kernels::source("merge"));
    return buildAsWritten(driver, DeviceSource({text, "-w"}));
}

BuiltProgram hostMergeProgram(const MergedElement& element) {
    constexpr std::array byWidth{hostProgramFor<std::uint8_t>, hostProgramFor<std::uint16_t>,
                                 hostProgramFor<std::uint32_t>, hostProgramFor<std::uint64_t>,
                                 hostProgramFor<std::array<std::uint64_t, 2>>};
    check(element);
    return byWidth.at(std::countr_zero(element.width))(element);
}

} // namespace jcl::executor
