#include <jcl/plan/commands/PartialResults.h>

#include <array>
#include <utility>

namespace jcl::plan {
namespace {

/// How many rows one work-item merges. A GPU's rows take two launches.
constexpr std::uint64_t fanIn = 48;

} // namespace

PartialResults::Rows PartialResults::rowsFor(const Candidate& candidate, bool speculative) {
    const auto fresh = [&] {
        return Rows{candidate, _memory.spares.take(candidate.device, candidate.geometry.rows * reducing().rowBytes),
                    candidate.geometry.rows};
    };
    if (speculative)
        return fresh();
    std::optional<Rows>& open = _holdings[candidate.device].open;
    const Rows rows = open ? *open : fresh();
    open.emplace(rows).cleared = true;
    return rows;
}

Allocator::Request PartialResults::requestFor(const Rows& rows) const {
    const Interval bytes{0, bytesOf(rows)};
    return {rows.buffer, bytes, bytes};
}

FailurePointer PartialResults::prepare(const Rows& rows, Window& window, Owner owner) {
    if (rows.cleared)
        return _memory.mover.fetch(window, Interval{0, bytesOf(rows)}, {owner});
    launch(rows, Reducing::clearKernel, rows.count, {{&window, bytesOf(rows), false, true}}, {rows.count}, owner);
    return nullptr;
}

void PartialResults::launch(const Rows& on, const char* kernel, std::uint64_t count, const std::vector<Use>& uses,
                            const std::vector<std::uint64_t>& numbers, Owner owner) {
    const DeviceId device = on.place.device;
    const ProgramBuild& build = _eligible.buildOn(device);
    const auto* signature = findKernel(build, kernel);
    const std::uint64_t group = groupWithin(64, on.place.member->info, **signature);
    const std::uint64_t items = divideUp(count * reducing().mostSlots, group) * group;

    Launch launch{_eligible.work().call->source->id,
                  static_cast<std::uint64_t>(signature - build.signatures.data()),
                  {.size = {items, 1, 1}, .group = {group, 1, 1}},
                  {0, items},
                  {},
                  secondsToTouch(bytesOf(on), on.place.member->info)};
    WindowTable::InstructionBuilder access(_memory.windows, {.kind = PendingInstruction::Kind::Launch,
                                                             .location = device,
                                                             .owner = owner,
                                                             .expectedSeconds = launch.expectedSeconds});
    for (const auto& [window, size, reads, writes] : uses) {
        const Interval bytes{0, size};

        launch.arguments.push_back(_memory.windows.argumentFor(*window, bytes));
        if (reads)
            access.reads(*window, bytes);
        if (writes) {
            access.writes(*window, bytes);
            _memory.windows.written(*window, bytes, _task.id());
        }
    }
    std::ranges::transform(numbers, std::back_inserter(launch.arguments), numberArgument);
    access.issue(std::move(launch));
}

/// Finds a window for each request, and fetches the first `inputs` of them. Returns false if any data is spoiled.
bool PartialResults::fetch(std::span<Allocator::Request> requests, std::size_t inputs, DeviceId device) {
    if (!_spoiled && !_members[device].isPresent())
        _spoiled = _members[device].loss(_task.id());
    if (!_spoiled)
        _memory.allocator.place(device, requests, awaited());
    for (const Allocator::Request& request : requests.first(inputs)) {
        if (!_spoiled)
            _spoiled = _memory.mover.fetch(*request.window, request.needed, {awaited()});
    }
    return !_spoiled;
}

void PartialResults::shrink(Rows& rows, std::uint64_t most) {
    while (rows.count > most) {
        const std::uint64_t fewer = divideUp(rows.count, fanIn);
        if (std::array requests{requestFor(rows)}; fetch(requests, 1, rows.place.device)) {
            Window* window = requests[0].window;
            launch(rows, Reducing::mergeKernel, fewer,
                   {{window, fewer * reducing().rowBytes, true, true}, {window, bytesOf(rows), true, false}},
                   {fewer, fewer, rows.count}, awaited());
        }
        rows.count = fewer;
    }
}

void PartialResults::absorb(Rows& into, Rows from) {
    shrink(from, 1);
    const Rows first{into.place, into.buffer, 1};
    if (std::array requests{requestFor(first), requestFor(from)}; fetch(requests, 2, into.place.device))
        launch(first, Reducing::mergeKernel, 1,
               {{requests[0].window, bytesOf(first), true, true}, {requests[1].window, bytesOf(from), true, false}},
               {1, 0, 1}, awaited());
    discard(from);
}

void PartialResults::commit(const Rows& rows) {
    Holdings& holdings = _holdings[rows.place.device];
    holdings.parked = false;
    if (holdings.sum)
        absorb(*holdings.sum, rows);
    else
        holdings.sum = rows;
}

void PartialResults::discard(const Rows& rows) {
    _memory.spares.giveBack(rows.place.device, rows.buffer);
}

void PartialResults::close(Holdings& holdings) {
    if (const std::optional<Rows> open = std::exchange(holdings.open, {}))
        commit(*open);
}

Window* PartialResults::park(DeviceId device) {
    Holdings& holdings = _holdings[device];
    close(holdings);
    if (!holdings.sum)
        return nullptr;
    shrink(*holdings.sum, 1);
    holdings.parked = true;
    Window* host = _memory.windows.buffer(holdings.sum->buffer).host;
    if (!_spoiled)
        _spoiled = _memory.mover.fetch(*host, Interval{0, reducing().rowBytes}, {awaited()});
    return host;
}

void PartialResults::finish() {
    std::vector<Rows> sums; // in the order of the devices, so that the tree is the same each time
    std::vector<Rows> stranded;
    for (auto& [device, holdings] : _holdings) {
        close(holdings);
        const Member& member = _members[device];
        if (holdings.sum)
            (holdings.parked && (member.orphanedChunks > 0 || !member.isPresent()) ? stranded : sums)
                .push_back(*holdings.sum);
    }
    _holdings.clear();
    const auto stays = [this](const Rows& rows) { return _members[rows.place.device].isPresent(); };
    if (sums.empty() && std::ranges::all_of(stranded, stays))
        sums.swap(stranded);
    if (sums.empty()) { // there were no elements, or their devices have left
        const Rows& rows = sums.emplace_back(rowsFor(_eligible.suitable().front(), true));
        if (std::array requests{requestFor(rows)}; fetch(requests, 0, rows.place.device))
            prepare(rows, *requests[0].window, awaited());
    }
    for (const Rows& rows : stranded) {
        _memory.windows.keepOnly(*_memory.windows.buffer(rows.buffer).host, {0, reducing().rowBytes});
        absorb(sums.front(), rows);
    }
    shrink(sums.front(), fanIn);
    for (std::size_t i = 1; i < sums.size(); ++i)
        shrink(sums[i], 1);
    for (std::size_t distance = 1; distance < sums.size(); distance *= 2) {
        for (std::size_t i = 0; i + distance < sums.size(); i += 2 * distance)
            absorb(sums[i], sums[i + distance]);
    }
    writeObjects(sums.front());
    if (_spoiled)
        _task.fail(_spoiled);
}

void PartialResults::writeObjects(Rows rows) {
    const DeviceId device = rows.place.device;
    std::vector requests{requestFor(rows)};
    for (const Reducing::Object& object : reducing().objects) {
        const Interval bytes{0, object.bufferBytes};
        const bool inPlace = _memory.windows.worksInPlace(device, object.buffer, *_eligible.work().call->source);
        requests.push_back(
            {object.buffer, bytes, bytes, false, inPlace ? _memory.windows.buffer(object.buffer).host : nullptr});
    }
    fetch(requests, 1, device);
    std::vector<Use> uses{{requests[0].window, requests[0].needed.size(), true, false}};
    std::vector<std::uint64_t> numbers{rows.count};
    for (const Reducing::Object& object : reducing().objects) {
        const Allocator::Request& request = requests[uses.size()];
        if (object.accumulates && !_spoiled)
            _spoiled = _memory.mover.fetch(*request.window, request.needed, {awaited()});
        uses.push_back({request.window, object.bufferBytes, object.accumulates, true});
        numbers.push_back(object.accumulates ? 1 : 0);
    }
    if (!_spoiled) {
        launch(rows, Reducing::finishKernel, 1, uses, numbers, awaited());
        for (const Reducing::Object& object : reducing().objects) {
            Window& host = *_memory.windows.buffer(object.buffer).host;
            BufferHints& buffer = _policies.edit(object.buffer);
            // The application read the last result, so it will want this one. A small one rides on the completion.
            if (buffer.jobsSinceHostAccess == 0 && object.bufferBytes <= maxInlineBytes)
                _memory.mover.fetch(host, host.bytes, {{_task.id(), false}});
            ++buffer.jobsSinceHostAccess;
            ++buffer.changes;
        }
    }
    discard(rows);
}

void PartialResults::abandon() {
    for (const auto& [device, holdings] : std::exchange(_holdings, {})) {
        for (const std::optional<Rows>& rows : {holdings.open, holdings.sum}) {
            if (rows)
                discard(*rows);
        }
    }
}

} // namespace jcl::plan
