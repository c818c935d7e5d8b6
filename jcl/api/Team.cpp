#include <jcl/Team.h>

#include <jcl/api/BufferState.h>
#include <jcl/api/Collective.h>
#include <jcl/engine/Engine.h>

#include <fmt/core.h>

namespace jcl {

using detail::blockOf;
using detail::Collective;
using detail::Internals;

struct Team::State {
    /// The sources or the destinations of a collective.
    struct Side {
        const std::vector<Region>& regions;
        bool oneEach;   ///< There is a region for each rank, and not a single region.
        bool allBlocks; ///< Each region has a block for every rank, and not just one block.
    };

    Grid grid;
    std::vector<Device> devices;

    /// Returns the size of a block. Throws ArgumentError.
    std::size_t check(std::string_view name, const Side& sources, const Side& destinations,
                      std::optional<Operator> op = {}, std::size_t root = 0) const;
    void checkSide(std::string_view what, const Side& side, std::size_t block, ElementType type) const;
};

void Team::State::checkSide(std::string_view what, const Side& side, std::size_t block, ElementType type) const {
    const std::size_t blocks = side.allBlocks ? devices.size() : 1;
    for (std::size_t i = 0; i < side.regions.size(); ++i) {
        const Region& region = side.regions[i];
        const std::string label = side.oneEach ? fmt::format("{} {}", what, i) : fmt::format("the {}", what);
        if (region.buffer().elementType() != type)
            throw ArgumentError(label + " has another type of element than the first source");
        if (region.size() != blocks * block)
            throw ArgumentError(fmt::format("{} has {} elements, and needs {}{}", label, region.size(), blocks * block,
                                            blocks > 1 ? fmt::format(": a block of {} for each rank", block) : ""));
        if (Internals::state(region.buffer()).belongsElsewhere(*Internals::state(grid).engine))
            throw ArgumentError(label + " belongs to another grid");
    }
}

std::size_t Team::State::check(std::string_view name, const Side& sources, const Side& destinations,
                               std::optional<Operator> op, std::size_t root) const {
    const std::size_t ranks = devices.size();
    try {
        for (const auto& [what, side] : {std::pair("source", &sources), std::pair("destination", &destinations)}) {
            if (side->oneEach && side->regions.size() != ranks)
                throw ArgumentError(
                    fmt::format("it needs a {} for each of {} ranks, not {}", what, ranks, side->regions.size()));
        }
        const ElementType type = sources.regions.front().buffer().elementType();
        const Side& smaller = sources.allBlocks ? destinations : sources;
        const std::size_t block = smaller.regions.front().size() / (smaller.allBlocks ? ranks : 1);
        checkSide("source", sources, block, type);
        checkSide("destination", destinations, block, type);
        for (const Region& region : destinations.regions)
            Internals::state(region.buffer()).requireWritable();
        if (detail::anyOverlap(destinations.regions))
            throw ArgumentError("two destinations overlap");
        if (root >= ranks)
            throw ArgumentError(fmt::format("a team of {} has no rank {}", ranks, root));
        if (op && (*op > Operator::Max || type.scalar == Scalar::Opaque || type.scalar == Scalar::Half))
            throw ArgumentError("only integers, floats and doubles combine, by Sum, Product, Min or Max");
        return block;
    } catch (const ArgumentError& error) {
        throw ArgumentError(fmt::format("{}: {}", name, error.what()));
    }
}

/// The devices that are not lost. If all are lost, it returns all, and their ranks run on devices that join later.
static std::vector<Device> presentDevicesOf(const Grid& grid) {
    const std::vector<protocol::DeviceId> present = Internals::state(grid).engine->present();
    std::vector<Device> devices = grid.devices();
    if (!present.empty())
        std::erase_if(devices, [&](const Device& device) {
            return !std::ranges::binary_search(present, Internals::state(device).id);
        });
    return devices;
}

Team::Team(const Grid& grid) : Team(grid, presentDevicesOf(grid)) {}

Team::Team(const Grid& grid, const std::vector<Device>& devices)
    : _state(std::make_shared<State>(State{grid, devices})) {
    if (devices.empty())
        throw ArgumentError("a team needs a device");
    for (const Device& device : devices) {
        if (std::ranges::count(grid.devices(), device) == 0)
            throw ArgumentError(
                fmt::format("the device {} belongs to another grid", Internals::state(device).info.label()));
    }
}

std::size_t Team::size() const {
    return _state ? _state->devices.size() : 0;
}

const Device& Team::device(std::size_t rank) const {
    if (rank >= size())
        throw ArgumentError(fmt::format("a team of {} has no rank {}", size(), rank));
    return _state->devices[rank];
}

Future Team::broadcast(const Region& source, const Regions& destinations) const {
    const State& team = Internals::state(*this);
    team.check("broadcast", {{source}, false, false}, {destinations.list(), true, false});
    Collective collective(team.grid, team.devices);
    for (std::size_t rank = 0; rank < size(); ++rank) // the planner finds the tree or the pipeline
        collective.copy(source, destinations.list()[rank], rank);
    return collective.finish();
}

Future Team::scatter(const Region& source, const Regions& destinations) const {
    const State& team = Internals::state(*this);
    Collective collective(team.grid, team.devices);
    const auto cuts =
        collective.blocksOf(team.check("scatter", {{source}, false, true}, {destinations.list(), true, false}));
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(blockOf(source, cuts, rank), destinations.list()[rank], rank);
    return collective.finish();
}

Future Team::gather(const Regions& sources, const Region& destination, std::size_t root) const {
    const State& team = Internals::state(*this);
    Collective collective(team.grid, team.devices);
    const auto cuts = collective.blocksOf(
        team.check("gather", {sources.list(), true, false}, {{destination}, false, true}, {}, root));
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(sources.list()[rank], blockOf(destination, cuts, rank), root);
    return collective.finish();
}

Future Team::allGather(const Regions& sources, const Regions& destinations) const {
    const State& team = Internals::state(*this);
    Collective collective(team.grid, team.devices);
    const auto cuts =
        collective.blocksOf(team.check("allGather", {sources.list(), true, false}, {destinations.list(), true, true}));
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(sources.list()[rank], blockOf(destinations.list()[rank], cuts, rank), rank);
    collective.spread(destinations.list(), cuts);
    return collective.finish();
}

Future Team::allToAll(const Regions& sources, const Regions& destinations) const {
    const State& team = Internals::state(*this);
    Collective collective(team.grid, team.devices);
    const auto cuts =
        collective.blocksOf(team.check("allToAll", {sources.list(), true, true}, {destinations.list(), true, true}));
    for (std::size_t distance = 0; distance < size(); ++distance) { // so that no rank is asked by all at once
        for (std::size_t rank = 0; rank < size(); ++rank) {
            const std::size_t other = (rank + distance) % size();
            collective.copy(blockOf(sources.list()[other], cuts, rank), blockOf(destinations.list()[rank], cuts, other),
                            rank);
        }
    }
    return collective.finish();
}

Future Team::reduce(const Regions& sources, const Region& destination, Operator op, std::size_t root) const {
    const State& team = Internals::state(*this);
    team.check("reduce", {sources.list(), true, false}, {{destination}, false, false}, op, root);
    std::vector<Device> devices = team.devices;
    std::vector<Region> rootFirst = sources.list();
    std::swap(devices.front(), devices[root]);
    std::swap(rootFirst.front(), rootFirst[root]);
    Collective collective(team.grid, devices);
    const auto cuts = collective.sharesOf(destination);
    const std::vector<Region> sums = collective.combineBlocks(rootFirst, cuts, op);
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(blockOf(sums[rank], cuts, rank), blockOf(destination, cuts, rank), 0);
    return collective.finish();
}

Future Team::allReduce(const Regions& sources, const Regions& destinations, Operator op) const {
    const State& team = Internals::state(*this);
    team.check("allReduce", {sources.list(), true, false}, {destinations.list(), true, false}, op);
    Collective collective(team.grid, team.devices);
    const auto cuts = collective.sharesOf(sources.list().front());
    const std::vector<Region> sums = collective.combineBlocks(sources.list(), cuts, op);
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(blockOf(sums[rank], cuts, rank), blockOf(destinations.list()[rank], cuts, rank), rank);
    collective.spread(destinations.list(), cuts);
    return collective.finish();
}

Future Team::reduceScatter(const Regions& sources, const Regions& destinations, Operator op) const {
    const State& team = Internals::state(*this);
    Collective collective(team.grid, team.devices);
    const auto cuts = collective.blocksOf(
        team.check("reduceScatter", {sources.list(), true, true}, {destinations.list(), true, false}, op));
    const std::vector<Region> sums = collective.combineBlocks(sources.list(), cuts, op);
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(blockOf(sums[rank], cuts, rank), destinations.list()[rank], rank);
    return collective.finish();
}

Future Team::scan(const Regions& sources, const Regions& destinations, Operator op) const {
    const State& team = Internals::state(*this);
    team.check("scan", {sources.list(), true, false}, {destinations.list(), true, false}, op);
    Collective collective(team.grid, team.devices);
    const std::vector<Region> sums = collective.combinePrefixes(sources.list(), op);
    for (std::size_t rank = 0; rank < size(); ++rank)
        collective.copy(sums[rank], destinations.list()[rank], rank);
    return collective.finish();
}

} // namespace jcl
