#include <jcl/access/Loops.h>

#include <utility>

namespace jcl::access {
namespace {

/// The bounds of `form` where the condition holds, on the paths that `counts` accepts. None if paths are too many.
std::optional<Bounds> valuesOf(
    LaunchContext& launch, NodeId condition, const std::function<Affine(Path&)>& form,
    const std::function<bool(Bounds)>& counts = [](Bounds) { return true; }) {
    Bounds all;
    const auto visit = [&](Path& path) {
        path.assume(condition);
        const Affine value = form(path);
        if (path.isDead() || path.points().isEmpty())
            return;
        if (const Bounds bounds = path.points().closely(value); counts(bounds))
            all = all.hull(bounds);
    };
    return Path::explore(launch, visit, [&] { all = {}; }) ? std::optional(all) : std::nullopt;
}

/// A loop that cannot repeat after some iteration never gets further, even if numbers wrap around before then.
void boundCounter(LaunchContext& launch, LoopId loop) {
    constexpr Int endless = Int{1} << 40;
    const NodeId repeats = launch.kernel.loops[loop].repeats;
    const auto counter = [loop](Path& path) { return path.counter(loop); };
    launch.counters[loop] = {0, endless};
    launch.guessing = true;
    const auto guess = valuesOf(launch, repeats, counter, [](Bounds bounds) { return bounds.most < endless; });
    launch.guessing = false;

    const Int last = guess && !guess->empty() ? guess->most + 1 : 0;
    launch.counters[loop] = {last, last};
    const auto further = valuesOf(launch, repeats, counter);
    if (further && further->empty())
        launch.counters[loop] = {0, last};
    else
        launch.counters.erase(loop);
}

/// Bounds that hold on entry, and that an iteration preserves, hold throughout.
void boundCarried(LaunchContext& launch, NodeId id) {
    const Node& node = launch.kernel.nodes[id];
    const auto first = valuesOf(launch, always, [&](Path& path) { return path.read(node.operands[0]); });
    if (!first || first->empty())
        return;
    const Int far = Int{1} << (node.bits - 2);
    for (const Bounds guess : {first->hull({0, 0}), first->hull({0, far}), first->hull({-far, far})}) {
        launch.carried[id] = guess;
        const auto next = valuesOf(launch, launch.kernel.loops[node.value].repeats,
                                   [&](Path& path) { return path.read(node.operands[1]); });
        if (next && guess.contains(first->hull(*next))) {
            launch.carried[id] = first->hull(*next);
            return;
        }
    }
    launch.carried.erase(id);
}

} // namespace

void boundLoops(LaunchContext& launch) {
    const std::vector<Node>& nodes = launch.kernel.nodes;
    for (LoopId loop = 0; loop < launch.kernel.loops.size(); ++loop) {
        boundCounter(launch, loop);
        // One value may be taken from another that is bounded only after it.
        for (std::size_t known = SIZE_MAX; std::exchange(known, launch.carried.size()) != launch.carried.size();) {
            for (NodeId id = 0; id < nodes.size(); ++id) {
                if (nodes[id].op == Op::Carried && nodes[id].value == loop && !launch.carried.contains(id))
                    boundCarried(launch, id);
            }
        }
    }
}

double iterationsOf(const LaunchContext& launch) {
    constexpr double unknownIterations = 64;
    std::vector<double> iterations;
    double most = 1;
    for (const Loop& loop : launch.kernel.loops) {
        const auto known = launch.counters.find(iterations.size());
        const double own = known == launch.counters.end() ? unknownIterations : static_cast<double>(known->second.most);
        iterations.push_back(std::max(own, 1.0) * (loop.parent == noLoop ? 1 : iterations[loop.parent]));
        most = std::max(most, iterations.back());
    }
    return most;
}

} // namespace jcl::access
