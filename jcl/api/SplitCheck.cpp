#include <jcl/Region.h>
#include <jcl/api/BufferState.h>
#include <jcl/api/Failures.h>
#include <jcl/api/JobCall.h>
#include <jcl/api/ReductionCheck.h>
#include <jcl/api/Values.h>
#include <jcl/engine/Engine.h>
#include <jcl/plan/geometry/Footprint.h>

#include <fmt/core.h>

#include <cstring>
#include <numeric>

// Job::check. Every run has whole buffers, so a wrong declaration makes the kernel read poison, not foreign memory.

namespace jcl {
namespace {

using detail::contentsOf;
using detail::Internals;
using protocol::Interval;
using protocol::KernelCall;
using Bytes = std::vector<std::byte>;

/// Poison: values that differ from the original's. Floats become NaN, which spreads; integers stay small, since they
/// may be indices. A NaN carries the buffer's `mark`, which tells a NaN that has spread from one that was left alone.
Bytes poisonFor(const Bytes& original, ElementType type, std::byte mark) {
    const bool floats = type.scalar >= Scalar::Half;
    const std::size_t word = type.scalar != Scalar::Opaque ? type.size : std::gcd(type.size, std::size_t{4});
    Bytes poison(original.size(), floats ? std::byte{0xFF} : std::byte{0});
    for (std::size_t at = 0; at < poison.size(); at += word) {
        poison[at] = floats ? mark : poison[at];
        if (std::memcmp(&poison[at], &original[at], word) == 0)
            poison[at] ^= std::byte{1};
    }
    return poison;
}

/// A merged buffer has no declaration to check, and its result may depend on the order. So the job stays whole.
std::shared_ptr<const KernelCall> withoutMerging(KernelCall call) {
    call.indirection = nullptr;
    for (protocol::CallArgument& argument : call.arguments) {
        if (argument.access.merging() != nullptr)
            argument.access.pattern = {};
    }
    return std::make_shared<const KernelCall>(std::move(call));
}

/// Runs a job unsplit, and then in parts with poison in all undeclared elements, and compares the results.
class SplitCheck {
public:
    SplitCheck(const Job& job, const detail::CheckedJob& checked, const Internals::GridState& grid)
        : _job(job), _grid(grid), _lines(checked.lines), _declared(withoutMerging(*checked.call)),
          _work(detail::workOf(_declared, grid)), _whole(*_declared), _objects(job, _whole, grid) {
        _whole.range = _work.range;
        _whole.balancing = {};
        _whole.whyWhole = "it is being checked"; // else one that writes only reduction objects could still be split
        for (std::size_t i = 0; i < _declared->arguments.size(); ++i) {
            if (_declared->arguments[i].isBuffer())
                standIn(i);
        }
    }

    void run() {
        if (!_whole.reduces() && std::ranges::none_of(_whole.arguments, [](const auto& one) {
                return one.isBuffer() && one.access.writes();
            }))
            return;
        try {
            runUnsplit();
        } catch (const DeviceError& error) {
            throw DeviceError(fmt::format(
                "the check first runs the job unsplit, with whole buffers on one device, and {}", error.what()));
        }
        for (auto& [id, copy] : _copies)
            copy.unsplit = contentsOf(copy.buffer);
        if (_whole.reduces())
            recordObjects();
        runSplit();
        for (const bool written : {true, false}) {
            for (std::size_t i = 0; i < _declared->arguments.size(); ++i) {
                if (const auto& argument = _declared->arguments[i];
                    argument.isBuffer() && argument.access.writes() == written)
                    compare(i);
            }
        }
        for (std::size_t i = 0; i < _declared->arguments.size(); ++i) {
            const protocol::CallArgument& argument = _declared->arguments[i];
            if (const auto stray = argument.isBuffer() ? _copies.at(argument.access.buffer).stray : std::nullopt)
                fail(i, *stray, "is written by a part of the job that does not declare it");
        }
        if (const auto found = _objects.compareCombined())
            fail(found->argument, found->byte,
                 fmt::format("is {} unsplit, and {} when the parts' copies are combined. A kernel may only update a "
                             "reduction object with its operator: it must not store in one, or use the value of one",
                             found->whole, found->other));
    }

private:
    struct Scratch {
        AnyBuffer buffer;
        Bytes original;
        Bytes unsplit = {};
        Bytes split = {};
        Bytes poison = {};                     // none where every part is given all of the buffer
        std::optional<std::size_t> stray = {}; // a byte of the poison that a part has changed
    };

    void standIn(std::size_t index) {
        protocol::BufferAccess& access = _whole.arguments[index].access;
        const AnyBuffer original = _job.buffer(index);
        const auto [entry, isNew] = _copies.try_emplace(
            access.buffer, Scratch{AnyBuffer(original.elementType(), original.size()), Bytes(access.bufferBytes)});
        try {
            if (isNew)
                original.readBytes(entry->second.original);
        } catch (const SpoiledError&) { // only the bytes that the job needs must be unspoiled
            forEach(plan::neededBytes, {0, _work.range.steps()}, [&](Scratch& copy, Interval bytes) {
                if (&copy == &entry->second)
                    original.readBytes(std::span(copy.original).subspan(bytes.begin, bytes.size()), bytes.begin);
            });
        }
        const bool constant = _whole.signature->parameters[index].space == protocol::Parameter::Space::Constant;
        access = {Internals::state(_copies.at(access.buffer).buffer).bind(_grid),
                  access.bufferBytes,
                  constant ? protocol::AccessMode::In : protocol::AccessMode::InOut,
                  {}};
    }

    /// The first launch chooses the device for all later launches.
    void launch(Interval steps) {
        _whole.only = steps;
        _whole.anyDevice = false;
        const auto taskHandle = _grid.engine->run(protocol::RunJob{{}, std::make_shared<KernelCall>(_whole)});
        _grid.engine->await(*taskHandle);
        detail::throwIf(taskHandle->outcome.failure, *_lines);
        std::erase_if(_whole.devices,
                      [&](protocol::DeviceId id) { return taskHandle->outcome.deviceStats[id.value].items == 0; });
    }

    void runUnsplit() {
        for (auto& [id, copy] : _copies)
            copy.buffer.writeBytes(copy.original);
        launch({});
    }

    /// Calls `action(Scratch&, Interval)` for the bytes that `footprint` gives for each argument.
    template <class Footprint, class Action> void forEach(Footprint footprint, Interval steps, Action action) {
        for (const protocol::CallArgument& argument : _declared->arguments) {
            if (!_copies.contains(argument.access.buffer))
                continue;
            for (const Interval bytes : footprint(argument.access, _work.range, steps).flat())
                action(_copies.at(argument.access.buffer), bytes);
        }
    }

    /// Records the first of these bytes that is no longer poison.
    static void seekStray(Scratch& copy, Interval bytes) {
        if (copy.poison.empty() || copy.stray)
            return;
        Bytes found(bytes.size());
        copy.buffer.readBytes(found, bytes.begin);
        const auto changed = std::ranges::mismatch(found, std::span(copy.poison).subspan(bytes.begin)).in1;
        if (changed != found.end())
            copy.stray = bytes.begin + (changed - found.begin());
    }

    /// The steps of each part. A job with reduction objects has fewer parts, since each part's objects are kept.
    [[nodiscard]] std::vector<Interval> parts() const {
        const std::uint64_t size = plan::divideUp(_work.units, _whole.reduces() ? 16 : 1024);
        std::vector<Interval> steps;
        for (std::uint64_t first = 0; first < _work.units; first += size)
            steps.push_back(_work.stepsOf({first, first + size}));
        return steps;
    }

    /// Records the reduction objects of the unsplit run, which must come just before, and then those of each part.
    void recordObjects() {
        _objects.recordUnsplit();
        for (auto& [id, copy] : _copies)
            copy.buffer.writeBytes(copy.original);
        for (const Interval steps : parts()) {
            launch(steps);
            _objects.record();
        }
    }

    void runSplit() {
        for (auto& [id, copy] : _copies) {
            copy.split = copy.original;
            if (std::ranges::none_of(_declared->arguments, [buffer = id](const protocol::CallArgument& argument) {
                    return argument.access.buffer == buffer && !plan::isSliced(argument) &&
                           argument.access.mode != protocol::AccessMode::Overwrite;
                }))
                copy.poison = poisonFor(copy.original, copy.buffer.elementType(), static_cast<std::byte>(2 * id.value));
            copy.buffer.writeBytes(copy.poison.empty() ? copy.original : copy.poison);
        }
        const auto restoring = [](Bytes Scratch::* contents) {
            return [contents](Scratch& copy, Interval bytes) {
                if (!copy.poison.empty())
                    copy.buffer.writeBytes(std::span(copy.*contents).subspan(bytes.begin, bytes.size()), bytes.begin);
            };
        };
        std::size_t part = 0;
        for (const Interval steps : parts()) {
            forEach(plan::accessedBytes, steps, seekStray);
            forEach(plan::neededBytes, steps, restoring(&Scratch::original));
            launch(steps);
            if (const auto found = _objects.compare(part++))
                fail(found->argument, found->byte,
                     fmt::format(
                         "is {} for a part of the job, and {} with only that part's declared elements at hand. A "
                         "halo may be too small, or a slice wrong",
                         found->whole, found->other));
            forEach(plan::writtenBytes, steps, [](Scratch& copy, Interval bytes) {
                copy.buffer.readBytes(std::span(copy.split).subspan(bytes.begin, bytes.size()), bytes.begin);
            });
            forEach(plan::accessedBytes, steps, restoring(&Scratch::poison));
        }
        for (auto& [id, copy] : _copies)
            seekStray(copy, {0, copy.poison.size()});
    }

    [[noreturn]] void fail(std::size_t index, std::size_t byte, const std::string& finding) const {
        const std::size_t element = byte / _job.buffer(index).elementType().size;
        throw CheckError(fmt::format("{}: element {} of {} {}", detail::labelOf(Internals::state(_job)), element,
                                     detail::labelOf(*_declared, index), finding),
                         index, element);
    }

    void compare(std::size_t index) {
        const protocol::BufferAccess& access = _declared->arguments[index].access;
        const protocol::Parameter& parameter = _declared->signature->parameters[index];
        Scratch& copy = _copies.at(access.buffer);
        if (access.writes() && copy.poison.empty()) // it is declared whole, and its result may depend on order
            return;
        for (std::size_t at = 0; parameter.components == 3 && at < copy.split.size(); ++at) {
            if (at % parameter.size >= parameter.size / 4 * 3) // such a vector's padding
                copy.split[at] = copy.unsplit[at];
        }
        const std::size_t byte = std::ranges::mismatch(copy.split, copy.unsplit).in1 - copy.split.begin();
        if (byte == copy.split.size())
            return;
        const ElementType type = copy.buffer.elementType();
        const std::size_t first = byte - (byte % type.size);
        const Interval bytes =
            type.scalar == Scalar::Opaque ? Interval{byte, byte + 1} : Interval{first, first + type.size};
        fail(index, byte,
             fmt::format("is {} unsplit, and {} split. {}", detail::textOf(type, &copy.unsplit[first]),
                         detail::textOf(type, &copy.split[first]), causeOf(access, bytes)));
    }

    std::string_view causeOf(const protocol::BufferAccess& access, Interval bytes) {
        const Scratch& copy = _copies.at(access.buffer);
        bool declared = false;
        forEach(plan::writtenBytes, {0, _work.range.steps()}, [&](const Scratch& other, Interval written) {
            declared = declared || (&other == &copy && written.overlaps(bytes));
        });
        if (!declared)
            return "The kernel writes it, and no declaration says so";
        runUnsplit();
        if (contentsOf(copy.buffer) != copy.unsplit)
            return "Two unsplit runs differ too, so the kernel has a race or depends on the order of its work-items";
        const auto same = [&](const Bytes& one, const Bytes& other) {
            return !other.empty() && std::memcmp(&one[bytes.begin], &other[bytes.begin], bytes.size()) == 0;
        };
        if (access.mode == protocol::AccessMode::Overwrite && same(copy.split, copy.poison) &&
            same(copy.unsplit, copy.original))
            return copy.buffer.elementType().scalar >= Scalar::Half // other poison can also be a result
                       ? "It is declared as overwritten, and the kernel leaves it alone"
                       : "It is declared as overwritten: either the kernel leaves it alone, or some of it, such as a "
                         "struct's padding; or a halo is too small or a slice wrong";
        return "The kernel touches elements that are not declared: a halo may be too small, a slice wrong, or an "
               "overwrite read before it is written";
    }

    const Job& _job;
    const Internals::GridState _grid;
    const std::shared_ptr<const source::LineMap> _lines;
    const std::shared_ptr<const KernelCall> _declared;
    const plan::Work _work;
    KernelCall _whole; // on the copies, and with no patterns
    detail::ReductionCheck _objects;
    std::map<protocol::BufferId, Scratch> _copies;
};

void checkOn(Job job, const Internals::GridState& grid) {
    if (Internals::state(job).elementwise) { // so that its objects can be compared bit for bit
        Internals::JobState state = Internals::state(job.balance(even()));
        state.repeatable = true;
        job = Internals::make<Job>(std::move(state));
    }
    const detail::CheckedJob checked = detail::checkJob(Internals::state(job), grid);
    if (checked.call->range.items() > 0)
        SplitCheck(job, checked, grid).run();
    if (const auto& [message, argument, element] = checked.declarationError; !message.empty())
        throw CheckError(message, argument, element);
}

} // namespace

void Job::check(const Grid& grid) const {
    checkOn(*this, Internals::state(grid));
}

void Job::check() const {
    // A job whose buffers are not bound is tried on copies, so that it stays free to run on any grid.
    Job unbound = *this;
    std::map<const Internals::BufferState*, AnyBuffer> copies;
    const auto& arguments = Internals::state(*this).arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::optional<Argument>& given = arguments[i];
        if (!given || !Internals::state(*given).isBuffer())
            continue;
        Internals::ArgumentState argument = Internals::state(*given);
        if (const Internals::GridState grid = Internals::state(argument.buffer).grid(); grid.engine)
            return checkOn(*this, grid);
        const auto [copied, isNew] = copies.try_emplace(&Internals::state(argument.buffer),
                                                        argument.buffer.elementType(), argument.buffer.size());
        if (isNew)
            copy(argument.buffer, copied->second);
        argument.buffer = copied->second;
        unbound.arg(i, Internals::make<Argument>(std::move(argument)));
    }
    unbound.edit().devices.reset(); // they are another grid's
    unbound.balance({}).check(Grid::open());
}

} // namespace jcl
