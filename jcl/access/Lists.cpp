#include <jcl/access/Lists.h>
#include <jcl/access/PathFootprint.h>

namespace jcl::access {
namespace {

using protocol::Merging;
using Fields = std::set<Merging::Field>;

void addConjuncts(const KernelSummary& kernel, NodeId condition, std::set<NodeId>& conjuncts) {
    const Node& node = kernel.nodes[condition];
    if (node.op == Op::Both) {
        addConjuncts(kernel, node.operands[0], conjuncts);
        addConjuncts(kernel, node.operands[1], conjuncts);
    } else if (condition != always) {
        conjuncts.insert(condition);
    }
}

/// The writes that one atomic's result places.
struct Site {
    Fields fields;
    std::vector<std::pair<Merging::Field, std::set<NodeId>>> conditions; // of each write

    /// Whether a counter that starts below 0 could place entries, as in `list[atomic_inc(top) + 1]`. The devices' lists
    /// begin at 0, and could not be joined then. It cannot if another write would then lie before the buffer.
    [[nodiscard]] bool mayStartBelowZero(Interval view) const {
        const auto hasRoomBefore = [&](const auto& write) {
            return write.first.first >= view.begin + write.first.stride;
        };
        return std::ranges::any_of(conditions, [&](const auto& write) {
            return hasRoomBefore(write) && std::ranges::none_of(conditions, [&](const auto& other) {
                       return !hasRoomBefore(other) && std::ranges::includes(write.second, other.second);
                   });
        });
    }
};

/// The field that `place` sweeps for each entry, if its other variables leave no gaps.
std::optional<Merging::Field> fieldAt(const Polyhedron& points, const Affine& place, Variable entry, Int length,
                                      Interval view) {
    const Int stride = place.factorOf(entry);
    const Affine rest = place - (stride * Affine::of(entry));
    std::vector<Affine::Term> terms = rest.terms;
    std::ranges::sort(terms, {}, [](const Affine::Term& term) { return magnitudeOf(term.factor); });
    for (const auto& [variable, factor] : terms) {
        const Bounds bounds = points.boundsOf(variable);
        if (magnitudeOf(factor) > length && bounds.most > bounds.least)
            return std::nullopt;
        length += magnitudeOf(factor) * (bounds.most - bounds.least);
    }
    const Int first = points.roughly(rest).least + view.begin;
    if (stride < length || first < view.begin || first + length > view.end || points.boundsOf(entry).least != 0)
        return std::nullopt;
    const Int room = std::min(points.boundsOf(entry).most, (view.end - first - length) / stride) + 1;
    return Merging::Field{static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(length),
                          static_cast<std::uint64_t>(stride), static_cast<std::uint64_t>(room)};
}

/// Adds the write's field, unless it never happens. Beyond the atomic's own condition, the write may depend only on
/// the entry's number and on loops that begin after the atomic.
bool addField(LaunchContext& launch, const Access& atomic, const Access& write, Site& site) {
    std::set<NodeId> given;
    std::set<NodeId> needed;
    addConjuncts(launch.kernel, atomic.condition, given);
    addConjuncts(launch.kernel, write.condition, needed);
    const Interval view = viewOf(launch.call.arguments[write.parameter].access);
    constexpr std::uint64_t usualBytes = 256 << 20; // in a far larger buffer, `3 * k` could wrap around
    const std::uint64_t size = view.size() == unknownBufferBytes ? usualBytes : view.size();
    std::vector<std::optional<Merging::Field>> found;
    const auto visit = [&](Path& path) {
        const Variable entry = path.bind(atomic.ticket, {0, std::min<Int>(size / write.size, INT32_MAX)});
        for (const NodeId condition : needed) {
            if (!given.contains(condition))
                path.assume(condition);
        }
        const Affine place = path.read(write.offset);
        if (path.isDead() || path.points().isEmpty())
            return;
        const bool isUniform = path.isExact(write.loop) && !path.varies(atomic.loop);
        found.push_back(isUniform ? fieldAt(path.points(), place, entry, write.size, view) : std::nullopt);
    };
    if (!std::ranges::includes(needed, given) || !Path::explore(launch, visit, [&] { found.clear(); }) ||
        found.size() > 1)
        return false;
    for (const std::optional<Merging::Field>& field : found) {
        if (!field)
            return false;
        site.fields.insert(*field);
        site.conditions.emplace_back(*field, needed);
    }
    return true;
}

/// Whether two entries may share a byte.
bool overlap(const Merging::Field& one, const Merging::Field& other) {
    const auto hullOf = [](const Merging::Field& field, std::uint64_t entries) {
        return Interval{field.first, field.first + ((entries - 1) * field.stride) + field.length};
    };
    return hullOf(one, one.room).overlaps(hullOf(other, other.room)) &&
           (one.stride != other.stride || hullOf(one, 1).hull(hullOf(other, 1)).size() > one.stride);
}

/// The bytes of its buffer that an access may touch in the whole launch.
Interval bytesOf(LaunchContext& launch, const Access& access) {
    std::vector<PathFootprint> footprints;
    std::vector<Band> strays;
    addFootprints(launch, access, viewOf(launch.call.arguments[access.parameter].access), footprints, strays);
    Interval bytes;
    for (const PathFootprint& footprint : footprints)
        bytes = bytes.hull(footprint.band.hull());
    return bytes;
}

/// Neighbouring fields are moved as one.
std::vector<Merging::Field> joined(const Fields& fields) {
    std::vector<Merging::Field> all;
    for (const Merging::Field& field : fields) {
        if (all.empty() || all.back().stride != field.stride || all.back().room != field.room ||
            all.back().first + all.back().length != field.first || all.back().length + field.length > field.stride)
            all.push_back(field);
        else
            all.back().length += field.length;
    }
    return all;
}

} // namespace

const Access* counterOf(const KernelSummary& kernel, const Access& write) {
    if (write.kind != Access::Kind::Write || write.ticket == never)
        return nullptr;
    return &*std::ranges::find_if(kernel.accesses, [&](const Access& access) {
        return access.kind == Access::Kind::Atomic && access.ticket == write.ticket;
    });
}

std::optional<Merging> asList(LaunchContext& launch, std::size_t argument) {
    const std::vector<protocol::CallArgument>& arguments = launch.call.arguments;
    const auto bufferOf = [&](const Access& access) { return arguments[access.parameter].access.buffer; };
    std::map<const Access*, Site> sites; // by the atomics
    for (const Access& access : launch.kernel.accesses) {
        if (bufferOf(access) != arguments[argument].access.buffer)
            continue;
        const Access* atomic = counterOf(launch.kernel, access);
        if (atomic == nullptr || !addField(launch, *atomic, access, sites[atomic]))
            return std::nullopt;
    }
    std::erase_if(sites, [&](const auto& site) { return bytesOf(launch, *site.first).empty(); });
    const Interval view = viewOf(arguments[argument].access);
    if (sites.empty() ||
        std::ranges::any_of(sites, [&](const auto& site) { return site.second.mayStartBelowZero(view); }))
        return std::nullopt;

    const Access* first = sites.begin()->first;
    const Fields& fields = sites.begin()->second.fields;
    const Interval counter = bytesOf(launch, *first);
    for (const Access& access : launch.kernel.accesses) { // all that moves the counter must write an entry
        const auto site = sites.find(&access);
        const Interval bytes = bufferOf(access) == bufferOf(*first) ? bytesOf(launch, access) : Interval();
        if (site == sites.end() ? bytes.overlaps(counter)
                                : bytes != counter || bytes.size() != access.size || site->second.fields != fields)
            return std::nullopt;
    }
    for (const Merging::Field& field : fields) {
        if (std::ranges::any_of(fields, [&field = field](const auto& other) { return overlap(field, other); }))
            return std::nullopt;
    }
    return Merging{.way = Merging::Way::Appended,
                   .element = {counter.size()},
                   .bytes = view,
                   .counterArgument =
                       static_cast<std::size_t>(std::ranges::find(arguments, bufferOf(*first),
                                                                  [](const auto& one) { return one.access.buffer; }) -
                                                arguments.begin()),
                   .counterAt = counter.begin,
                   .fields = joined(fields)};
}

} // namespace jcl::access
