#include <jcl/plan/commands/MergedBuffer.h>
#include <jcl/protocol/Bytes.h>

#include <bit>

namespace jcl::plan {
namespace {

constexpr std::uint64_t mostBlocks = 256;
constexpr std::uint64_t recordCounterBytes = 8;
constexpr std::uint64_t recordLaneBytes = 12;

std::uint64_t blockBytesOf(const Merging& merging) {
    constexpr std::uint64_t leastBytes = 64 << 10; // a block may later travel alone, which must be worth a message
    const std::uint64_t group = MergeProgram::mostGroupItems * MergeProgram::laneElements * merging.element.width;
    return divideUp(std::max(leastBytes, divideUp(merging.bytes.size(), mostBlocks)), group) * group;
}

} // namespace

MergedBuffer::MergedBuffer(const Members& members, ProgramTable& programs, Memory& memory, TaskId task,
                           const BufferAccess& access)
    : SharedBuffer(memory, task, access), _task(task), _blockBytes(blockBytesOf(_merging)),
      _program(members, programs, _merging.element) {}

Interval MergedBuffer::blocksOf(Interval bytes) const {
    bytes = bytes.intersection(_merging.bytes);
    return bytes.empty() ? Interval()
                         : Interval{(bytes.begin - _merging.bytes.begin) / _blockBytes,
                                    divideUp(bytes.end - _merging.bytes.begin, _blockBytes)};
}

Interval MergedBuffer::bytesOf(Interval blocks) const {
    const std::uint64_t first = _merging.bytes.begin;
    return _merging.bytes.intersection({first + (blocks.begin * _blockBytes), first + (blocks.end * _blockBytes)});
}

void MergedBuffer::prepare(DeviceId device, const StridedSet& touches, Interval writes, Interval wanted,
                           std::size_t receivers) {
    _program.buildOn(device); // while the chunks run
    Part& part = _parts[device];
    const BufferId copy = copyOn(device);
    const IntervalSet needed = (touches.isPlain() ? touches.flat() : touches.hull()).united(bytesOf(blocksOf(writes)));
    wanted = wanted.hull(bytesOf(blocksOf(wanted)));
    for (const Interval bytes : needed.without(part.filled)) {
        if (isCombined())
            _memory.windows.filled(copy, bytes,
                                   fillPatternOf(packed(_merging.element.identity()).substr(0, _merging.element.width)),
                                   _task);
        else
            _steps.copy(device, {buffer(), bytes, true, false, wanted}, {copy, bytes, false, true, wanted}, receivers);
    }
    part.filled = part.filled.united(needed);
    part.blocks = part.blocks.united(blocksOf(writes));
}

/// Runs a kernel that finds the changes in the device's copy.
void MergedBuffer::scan(DeviceId on, DeviceId device, const char* kernel, std::uint64_t number, Interval bytes,
                        const BufferSteps::Use& output) {
    constexpr std::uint64_t lane = MergeProgram::laneElements;
    const std::uint64_t elements = bytes.size() / _merging.element.width;
    std::vector<BufferSteps::Use> uses{output, {_copies.at(device), bytes}};
    if (!isCombined())
        uses.push_back({buffer(), bytes});
    _steps.launch(on,
                  _program.launch(on, kernel, divideUp(elements, lane * lane) * lane, bytes.size(), {elements, number}),
                  uses);
}

void MergedBuffer::count(DeviceId on, DeviceId device, Part& part) {
    const Interval all{0, mostBlocks * sizeof(Changes)};
    const BufferId counts = _memory.spares.take(on, all.end);
    for (const Interval blocks : part.blocks)
        scan(on, device, "jcl_count_changes", _blockBytes / _merging.element.width, bytesOf(blocks),
             {counts, {blocks.begin * sizeof(Changes), all.end}, true, true, all});
    part.counts = _steps.peek(on, {counts, all});
    _memory.spares.giveBack(on, counts);
}

std::map<DeviceId, MergedBuffer::Changes> MergedBuffer::changesIn(std::uint64_t block) const {
    const auto most =
        static_cast<std::uint32_t>(_blockBytes / _merging.element.width); // a worker's numbers are not trusted
    std::map<DeviceId, Changes> all;
    for (const auto& [device, part] : _parts) {
        const std::string_view counts = part.counts->value();
        const auto changes = unpacked<Changes>(counts.substr(std::min(block * sizeof(Changes), counts.size())));
        if (changes.elements > 0 && changes.lanes > 0 && part.blocks.contains(Interval{block, block + 1}))
            all[device] = {std::min(changes.elements, most), std::min(changes.lanes, most)};
    }
    return all;
}

std::vector<MergedBuffer::Segment> MergedBuffer::segments() const {
    constexpr std::uint64_t mostBytes = 4 << 20; // so that records take little memory, and travel while more are made
    const std::uint64_t mostPacked = std::min(mostBytes, _merging.bytes.size() / 8) / _blockBytes;
    const auto deviceOf = [](const auto& entry) { return entry.first; };
    std::vector<Segment> all;
    for (std::uint64_t block = 0; block < blocksOf(_merging.bytes).end; ++block) {
        const std::map<DeviceId, Changes> changes = changesIn(block);
        if (changes.empty())
            continue;
        // The owner should be the device with the most changes, but one that keeps changing would scatter the buffer.
        auto owner = std::ranges::max_element(changes, {}, [](const auto& entry) { return entry.second.elements; });
        if (const auto last = all.empty() ? changes.end() : changes.find(all.back().owner);
            last != changes.end() && last->second.elements >= owner->second.elements / 2)
            owner = last;
        if (all.empty() || all.back().blocks.end != block || all.back().owner != owner->first ||
            !std::ranges::equal(all.back().changes, changes, {}, deviceOf, deviceOf) ||
            (changes.size() > 1 && all.back().blocks.size() >= mostPacked))
            all.push_back({{block, block}, owner->first, {}});
        ++all.back().blocks.end;
        for (const auto& [device, some] : changes) {
            all.back().changes[device].elements += some.elements;
            all.back().changes[device].lanes += some.lanes;
        }
    }
    return all;
}

void MergedBuffer::merge(const Segment& segment, const StandIn& standIn) {
    struct Record {
        DeviceId madeOn;
        BufferSteps::Use use;
        std::uint64_t lanes;
        std::uint64_t valuesAt;
    };
    const Interval bytes = bytesOf(segment.blocks);
    std::vector<Record> records; // all are made first, since the old contents are then replaced
    for (const auto& [device, changes] : segment.changes) {
        if (device == segment.owner)
            continue;
        const DeviceId on = standIn(device);
        const std::uint64_t valuesAt = divideUp(recordCounterBytes + (recordLaneBytes * changes.lanes), 16) * 16;
        const std::uint64_t size = valuesAt + (changes.elements * _merging.element.width);
        const Interval room{0, std::bit_ceil(size)}; // so that the buffer can be reused
        const BufferId record = _memory.spares.take(on, room.end);
        scan(on, device, "jcl_pack_changes", valuesAt, bytes, {record, {0, size}, true, true, room});
        records.push_back({on, {record, {0, size}, true, false, room}, changes.lanes, valuesAt});
    }

    const DeviceId on = standIn(segment.owner);
    const BufferSteps::Use own{_copies.at(segment.owner), bytes};
    const BufferSteps::Use target{buffer(), bytes, true, true, _merging.bytes};
    if (const std::uint64_t elements = bytes.size() / _merging.element.width; isCombined())
        _steps.launch(on, _program.launch(on, "jcl_combine_copy", elements, bytes.size(), {elements}), {own, target});
    else
        _steps.copy(on, own, {buffer(), bytes, false, true});
    for (const auto& [madeOn, use, lanes, valuesAt] : records) {
        _steps.launch(on, _program.launch(on, "jcl_apply_changes", lanes, use.bytes.size(), {lanes, valuesAt}),
                      {use, target});
        _memory.spares.giveBack(madeOn, use.buffer);
    }
}

bool MergedBuffer::putTogether(const StandIn& standIn) {
    bool counted = true;
    for (auto& [device, part] : _parts) {
        const DeviceId on = standIn(device);
        const ProgramBuild& build = _program.buildOn(on);
        if (!build.error.empty())
            _failure =
                makeFailure(Failure::Cause::Device, "the kernels for merging do not build: " + build.error, _task, on);
        const bool built = build.ended && !_failure;
        if (built && !part.counts)
            count(on, device, part);
        counted = counted && built && part.counts->has_value();
    }
    for (const Segment& segment : counted ? segments() : std::vector<Segment>())
        merge(segment, standIn);
    return counted;
}

} // namespace jcl::plan
