#include <jcl/api/BufferState.h>
#include <jcl/api/DeviceList.h>
#include <jcl/api/Failures.h>
#include <jcl/api/GridProgram.h>
#include <jcl/api/JobCall.h>
#include <jcl/api/Listing.h>
#include <jcl/api/Reports.h>
#include <jcl/engine/Engine.h>
#include <jcl/engine/Engines.h>
#include <jcl/engine/ExitGuard.h>
#include <jcl/engine/Keeper.h>
#include <jcl/executor/Devices.h>

namespace jcl {

using detail::Access;

namespace {

/// Calls `visitor(Access::BufferState&, bool written)` for each buffer argument of a job that has been checked.
template <class Visitor> void visitBuffers(const Job& job, const protocol::KernelCall& call, Visitor visitor) {
    for (std::size_t i = 0; i < Access::state(job).arguments.size(); ++i) {
        if (const auto& argument = Access::state(job).arguments[i]; argument && Access::state(*argument).isBuffer())
            visitor(Access::state(Access::state(*argument).buffer), call.arguments[i].access.writes());
    }
}

Grid openGrid(const std::vector<std::string>& workers, const settings::Settings& settings) {
    if (workers.empty())
        throw ArgumentError("the list of workers is empty");
    engine::Connector connector(workers, settings, engine::Connector::User::JobApi);
    const engine::Connections connections = connector.openAll();
    auto devices = std::make_shared<detail::DeviceList>(connector.devices());
    auto engine = engine::makeEngine(settings, settings.recovers(),
                                     std::ranges::count(workers, protocol::localWorker) < std::ssize(workers));
    engine->join(connections);
    const bool replicated = engine::ReplicaEngine::of(engine.get()) != nullptr;
    if (!replicated) {
        engine->employ(std::make_unique<engine::Keeper>(*engine, std::move(connector),
                                                        [devices](const auto& info) { devices->add({info}); }));
        engine->keeper().start();
    }
    if (replicated || std::ranges::count(*devices->current(), protocol::localWorker, &Device::worker) != 0)
        engine::drainAtExit(engine);
    return Access::make<Grid>({std::move(engine), std::move(devices), system::makeThreaded<detail::GridPrograms>(),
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
    return Access::state(*this).devices->lasting();
}

std::vector<Device> Grid::add(const std::string& worker) const {
    if (engine::ReplicaEngine::of(Access::state(*this).engine.get()) != nullptr)
        throw ArgumentError("no worker can join a replicated program");
    std::vector<Device> added;
    for (const protocol::DeviceId id : Access::state(*this).engine->keeper().add(worker))
        added.push_back(devices()[id.value]);
    return added;
}

Future Grid::submit(const Job& job) const {
    const State& grid = Access::state(*this);
    auto [call, lines, refutation] = detail::checkJob(Access::state(job), grid);
    if (!refutation.message.empty())
        throw ArgumentError(refutation.message);
    visitBuffers(job, *call, [](Access::BufferState& buffer, bool written) { buffer.changes += written ? 1 : 0; });
    auto receipt = grid.engine->run(protocol::RunJob{{}, std::move(call)});
    return Access::make<Future>({grid.engine, {std::move(receipt)}, grid.devices, std::move(lines)});
}

std::vector<Share> Grid::shares(const Job& job) const {
    const State& grid = Access::state(*this);
    const auto [call, lines, refutation] = detail::checkJob(Access::state(job), grid);
    const auto receipt = grid.engine->run(protocol::RunJob{{}, call, true});
    grid.engine->await(*receipt);
    visitBuffers(job, *call, [](Access::BufferState& buffer, bool /*written*/) { buffer.giveBack(); });
    detail::throwIf(receipt->outcome.failure, *lines);
    std::vector<Share> shares;
    for (const auto& [device, steps] : receipt->outcome.shares)
        shares.emplace_back(devices()[device.value], call->range.offset[call->range.last()] + steps.begin,
                            steps.size());
    return shares;
}

Report Grid::report() const {
    const State& grid = Access::state(*this);
    std::vector<plan::Tally> tallies;
    for (const plan::Member& member : grid.engine->members()) {
        tallies.push_back(member.total);
        tallies.back().lost = member.lost;
        if (member.total.items == 0)
            tallies.back().leftOut = member.lost.empty() ? "no job has used it" : member.lost;
    }
    return detail::makeReport(grid.engine->seconds(), *grid.devices->current(), tallies, grid.engine->recovery());
}

} // namespace jcl

bool jclListsVendors() {
    return jcl::executor::isListing();
}
