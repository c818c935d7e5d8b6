#include <jcl/api/BufferState.h>
#include <jcl/api/DeviceRegistry.h>
#include <jcl/api/Failures.h>
#include <jcl/api/GridProgram.h>
#include <jcl/api/JobCall.h>
#include <jcl/api/Listing.h>
#include <jcl/api/Reports.h>
#include <jcl/engine/Engine.h>
#include <jcl/engine/ExitGuard.h>
#include <jcl/engine/Reconnector.h>
#include <jcl/executor/Devices.h>

namespace jcl {

using detail::Internals;

namespace {

/// Calls `visitor(Internals::BufferState&, bool written)` for each buffer argument of a job that has been checked.
template <class Visitor> void visitBuffers(const Job& job, const protocol::KernelCall& call, Visitor visitor) {
    for (std::size_t i = 0; i < Internals::state(job).arguments.size(); ++i) {
        if (const auto& argument = Internals::state(job).arguments[i];
            argument && Internals::state(*argument).isBuffer())
            visitor(Internals::state(Internals::state(*argument).buffer),
                    call.arguments[i].access.writes() ||
                        Internals::state(*argument).kind == Internals::ArgumentState::Kind::Object);
    }
}

Grid openGrid(const std::vector<std::string>& workers, const settings::Settings& settings) {
    if (workers.empty())
        throw ArgumentError("the list of workers is empty");
    engine::Connector connector(workers, settings, engine::Connector::User::JobApi);
    const engine::Connections connections = connector.openAll();
    auto devices = std::make_shared<detail::DeviceRegistry>(connector.devices());
    auto engine = engine::Engine::make(settings, settings.recovers(),
                                       std::ranges::count(workers, protocol::localWorker) < std::ssize(workers));
    engine->join(connections);
    engine->awaitPeers();
    const bool replicated = engine->rounds() != nullptr;
    if (!replicated) {
        engine->setReconnector(std::make_unique<engine::Reconnector>(
            *engine, std::move(connector), [devices](const auto& joined) { devices->add({joined.info}); }));
        engine->reconnector().start();
    }
    if (replicated || std::ranges::count(*devices->current(), protocol::localWorker, &Device::worker) != 0)
        engine::drainAtExit(engine);
    return Internals::make<Grid>({std::move(engine), std::move(devices), system::makeThreaded<detail::GridPrograms>(),
                                  settings.inferenceCache()});
}

} // namespace

Grid Grid::open(const Options& options) {
    const settings::Settings settings(options);
    const std::vector<std::string> listed = settings.workers();
    return openGrid(listed.empty() ? std::vector<std::string>{protocol::localWorker} : listed, settings);
}

Grid Grid::local(const Options& options) {
    return connect({protocol::localWorker}, options);
}

Grid Grid::connect(const std::vector<std::string>& workers, const Options& options) {
    return openGrid(workers, settings::Settings(options));
}

const std::vector<Device>& Grid::devices() const& {
    return Internals::state(*this).devices->lasting();
}

std::vector<Device> Grid::add(const std::string& worker) const {
    if (Internals::state(*this).engine->rounds() != nullptr)
        throw ArgumentError("no worker can join a replicated program");
    std::vector<Device> added;
    for (const protocol::DeviceId id : Internals::state(*this).engine->reconnector().add(worker))
        added.push_back(devices()[id.value]);
    return added;
}

Future Grid::submit(const Job& job) const {
    const State& grid = Internals::state(*this);
    auto [call, lines, declarationError] = detail::checkJob(Internals::state(job), grid);
    if (!declarationError.message.empty())
        throw ArgumentError(declarationError.message);
    visitBuffers(job, *call, [](Internals::BufferState& buffer, bool written) { buffer.changes += written ? 1 : 0; });
    auto taskHandle = grid.engine->run(protocol::RunJob{{}, std::move(call)});
    return Internals::make<Future>({grid.engine, {std::move(taskHandle)}, grid.devices, std::move(lines)});
}

std::vector<Share> Grid::shares(const Job& job) const {
    const State& grid = Internals::state(*this);
    const auto [call, lines, declarationError] = detail::checkJob(Internals::state(job), grid, true);
    const auto taskHandle = grid.engine->run(protocol::RunJob{{}, call, true});
    grid.engine->await(*taskHandle);
    visitBuffers(job, *call, [](Internals::BufferState& buffer, bool /*written*/) { buffer.giveBack(); });
    detail::throwIf(taskHandle->outcome.failure, *lines);
    std::vector<Share> shares;
    for (const auto& [device, steps] : taskHandle->outcome.shares)
        shares.emplace_back(devices()[device.value], call->range.offset[call->range.cut()] + steps.begin, steps.size());
    return shares;
}

std::vector<std::string> Grid::argumentNames(const Job& job) const {
    const auto call = detail::checkJob(Internals::state(job), Internals::state(*this)).call;
    std::vector<std::string> names(Internals::state(job).arguments.size());
    for (std::size_t i = 0; i < names.size(); ++i)
        names[i] = call->signature->parameters[i].name;
    return names;
}

void Grid::abandonAtExit() {
    engine::forgetAtExit();
}

Report Grid::report() const {
    const State& grid = Internals::state(*this);
    std::vector<protocol::DeviceStats> deviceStats;
    for (const plan::Member& member : grid.engine->members()) {
        deviceStats.push_back(member.total);
        deviceStats.back().lost = member.whyAbsent;
        if (member.total.items == 0)
            deviceStats.back().leftOut = member.isPresent() ? "no job has used it" : member.whyAbsent;
    }
    return detail::makeReport(grid.engine->seconds(), *grid.devices->current(), deviceStats, grid.engine->recovery());
}

} // namespace jcl

bool jclListsVendors() {
    return jcl::executor::isListing();
}
