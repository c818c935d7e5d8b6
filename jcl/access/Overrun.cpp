#include <jcl/access/Overrun.h>

#include <set>
#include <utility>

namespace jcl::access {
namespace {

using WorkItem = std::array<Int, Path::idVariables>;

/// Adds the work-items at the corners of the box of ids that take the path.
void addCorners(const Path& path, std::set<WorkItem>& items) {
    constexpr std::size_t mostItems = 32;
    for (unsigned corner = 0; corner < 8 && items.size() < mostItems; ++corner) {
        WorkItem item{};
        for (Variable id = 0; id < item.size(); ++id) {
            const Bounds bounds = path.points().boundsOf(id);
            item[id] = (corner >> (id / 2) & 1U) != 0 ? bounds.least : bounds.most;
        }
        items.insert(item);
    }
}

} // namespace

/// An offset such as `i / 2`, or one behind a guard on several ids, is not exact for the whole launch. It is exact for
/// a single work-item, so in that case the work-items at the corners are tried one by one.
std::optional<Int> overrunOf(LaunchContext& launch, const Access& access, std::uint64_t size) {
    std::optional<Int> byte;
    std::set<WorkItem> corners;
    const auto examine = [&](Path& path) {
        path.assume(access.condition);
        const Affine place = path.read(access.offset);
        if (path.isDead() || path.points().isEmpty())
            return;
        const Bounds places = path.points().closely(place);
        const Int last = places.most + access.size - 1;
        if (places.empty() || (places.least >= 0 && last < size))
            return;
        if (!path.isExact(access.loop)) {
            if (path.originOf(place) <= Path::Origin::Derived)
                addCorners(path, corners);
        } else if (last >= size) {
            byte = std::max(last, byte.value_or(last));
        } else if (!byte) {
            byte = places.least;
        }
    };
    Path::explore(launch, examine, [&] { corners.clear(); });
    for (const WorkItem& item : std::exchange(corners, {})) {
        const auto examineItem = [&](Path& path) {
            for (Variable id = 0; id < item.size(); ++id)
                path.fix(id, item[id]);
            examine(path);
        };
        Path::explore(launch, examineItem, [] {});
    }
    return byte;
}

} // namespace jcl::access
