#include <jcl/plan/commands/PlanCache.h>

#include <boost/container_hash/hash.hpp>

namespace jcl::plan {
namespace {

std::size_t hashOfCommand(const PlanCache::Command& command) {
    std::size_t hash = command.index();
    const auto add = [&](auto... numbers) { (boost::hash_combine(hash, numbers), ...); };
    if (const auto* job = std::get_if<RunJob>(&command)) {
        const KernelCall& call = *job->call;
        const NdRange& range = call.range;
        add(hashOfKernel(call.signature->name), call.source->id.value, range.items(),
            range.offset[0] + range.offset[1] + range.offset[2]);
        for (const CallArgument& argument : call.arguments)
            add(argument.access.buffer.value + (argument.access.view.begin << 32));
    } else if (const auto* copy = std::get_if<CopyBuffers>(&command)) {
        for (const CopyBuffers::Piece& piece : copy->pieces)
            add(piece.from.value, piece.bytes.begin, piece.bytes.end, piece.to.value, piece.at);
    } else if (const auto* fill = std::get_if<FillBuffer>(&command)) {
        add(fill->buffer.value, fill->bytes.begin, fill->bytes.end, fill->pattern);
    }
    return hash;
}

/// Whether all but the launch itself follows from the call's buffers, and no policy wants a say in each job.
bool isPlain(const KernelCall& call) {
    return !call.reduces() && !call.indirection && call.only.empty() && call.balancing.isAdaptive();
}

bool repeats(const KernelCall& call, const KernelCall& earlier) {
    const auto alike = [](const CallArgument& one, const CallArgument& other) {
        return one.access == other.access && one.localBytes == other.localBytes;
    };
    return isPlain(call) && call.source->id == earlier.source->id && call.signature->name == earlier.signature->name &&
           call.range == earlier.range && call.devices == earlier.devices && call.anyDevice == earlier.anyDevice &&
           call.keepsOrder() == earlier.keepsOrder() && std::ranges::equal(call.arguments, earlier.arguments, alike);
}

/// Where a copy is asked to be made does not matter, since its result must reach the pinned window.
bool repeats(const PlanCache::Command& command, const PlanCache::Command& earlier) {
    if (command.index() != earlier.index())
        return false;
    if (const auto* job = std::get_if<RunJob>(&command))
        return !job->sharesOnly && repeats(*job->call, *std::get<RunJob>(earlier).call);
    if (const auto* copy = std::get_if<CopyBuffers>(&command)) {
        const auto ends = [](const CopyBuffers::Piece& one) { return std::tie(one.from, one.bytes, one.to, one.at); };
        return std::ranges::equal(copy->pieces, std::get<CopyBuffers>(earlier).pieces, {}, ends, ends);
    }
    const auto fields = [](const FillBuffer& fill) { return std::tie(fill.buffer, fill.bytes, fill.pattern); };
    return fields(std::get<FillBuffer>(command)) == fields(std::get<FillBuffer>(earlier));
}

} // namespace

Instruction::Operation PlanCache::Plan::operation(std::size_t index, const KernelCall* repeat) const {
    Instruction::Operation operation = instructions[index].operation;
    if (auto* launch = std::get_if<Launch>(&operation)) {
        launch->timed = repeat->timed;
        for (std::size_t i = 0; i < launch->arguments.size(); ++i)
            launch->arguments[i].value = repeat->arguments[i].value;
    }
    return operation;
}

bool PlanCache::wants(const Work& work, DeviceId device) const {
    constexpr double shortSeconds = 500e-6; // planning a longer job anew costs under 1%
    const auto isPinned = [this](const CallArgument& argument) {
        return !argument.isBuffer() || _grid.windows.buffer(argument.access.buffer).pin != nullptr;
    };
    const Speed speed = _grid.costs.speed(work.key, device);
    return isPlain(*work.call) &&
           ((speed.known() && speed.secondsPerItem() * static_cast<double>(work.range.items()) <= shortSeconds) ||
            (wantsPinned() && !work.call->anyDevice && std::ranges::all_of(work.call->arguments, isPinned)));
}

void PlanCache::add(Plan plan) {
    const std::size_t mostPlans = 256 * (wantsPinned() ? _grid.members.size() : 1);
    if (_plans.size() >= mostPlans)
        _plans.clear();
    plan.madeAt = _grid.clock.now;
    const std::size_t hash = hashOfCommand(plan.command);
    _plans[hash] = protocol::makePooled<Plan>(std::move(plan));
}

std::shared_ptr<const PlanCache::Plan> PlanCache::find(const Command& command) const {
    const auto found = _plans.find(hashOfCommand(command));
    return found != _plans.end() && repeats(command, found->second->command) ? found->second : nullptr;
}

/// The executor may have been told to forget the program since.
bool PlanCache::isBuilt(const Plan& plan) const {
    const auto builds = _programs.find(plan.work.call->source->id);
    const DeviceId device = plan.instructions.front().location.device();
    return builds != nullptr && builds->contains(device) && builds->at(device).ended;
}

bool PlanCache::holds(const Plan& plan) const {
    constexpr double lifeSeconds = 0.01; // after which speeds, loads and members are looked at again
    const RecordedInstruction& launch = plan.instructions.front();
    const auto isReady = [this](const RecordedInstruction::Use& use) {
        const Window* window = _grid.windows.find(use.window);
        return window != nullptr &&
               (use.writes || use.bytes.size() <= maxInlineBytes ||
                _grid.windows.missingBytes(window->buffer, window->location, use.bytes) <= maxInlineBytes);
    };
    const Member& member = _grid.members[launch.location.device()];
    return _grid.clock.now < plan.madeAt + lifeSeconds && member.isPresent() && member.withheld == 0 && isBuilt(plan) &&
           std::ranges::all_of(launch.uses, isReady);
}

bool PlanCache::changesNoHolder(const Plan& plan) const {
    const auto isPinned = [this](const RecordedInstruction::Use& use) {
        const Window* window = _grid.windows.find(use.window);
        bool holds = window != nullptr && _grid.windows.buffer(window->buffer).pin == window;
        if (holds)
            _grid.windows.buffer(window->buffer).directory.visit(use.bytes, [&](const Strided&, const auto& entry) {
                holds = holds && entry.heldBy(use.window) && entry.holders.size() == 1 && !entry.fillPattern;
            });
        return holds;
    };

    if (const KernelCall* call = plan.work.call.get();
        call != nullptr && (call->anyDevice || call->keepsOrder() ||
                            std::ranges::any_of(call->arguments, &CallArgument::isImage) || !isBuilt(plan)))
        return false;
    return std::ranges::all_of(plan.instructions, [&](const RecordedInstruction& instruction) {
        return !instruction.uses.empty() && std::ranges::all_of(instruction.uses, isPinned);
    });
}

} // namespace jcl::plan
