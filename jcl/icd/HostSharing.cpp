#include <jcl/icd/HostSharing.h>

#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Names.h>
#include <jcl/protocol/Seal.h>
#include <jcl/system/Memory.h>

namespace jcl::icd {
namespace {

using protocol::Interval;
using protocol::IntervalSet;

constexpr std::uint64_t sharedPage = 4096;

/// The list of the sharings that commands have used since the last wait. It is never destroyed.
struct SharedInUse {
    static SharedInUse& get() {
        static auto* const list = new SharedInUse();
        return *list;
    }

    std::recursive_mutex giving; // so that no wait ends while another thread still copies changes that it should see
    std::mutex mutex;
    std::vector<std::weak_ptr<HostSharing>> all;
    std::atomic<std::size_t> open = 0; // the sharings in the list, and those whose changes are being copied
};

} // namespace

/// The bytes that may differ, in this copy of the buffer, from what both sides last had. Records their new hashes. A
/// partial page has no hash, and so always counts as changed.
IntervalSet HostSharing::changesIn(Interval bytes, const std::byte* copy) {
    _hashes.resize(plan::divideUp(_lent.size(), sharedPage));
    std::vector<Interval> changed;
    for (std::uint64_t index = bytes.begin / sharedPage; index * sharedPage < bytes.end; ++index) {
        const Interval page{index * sharedPage, std::min<std::uint64_t>((index + 1) * sharedPage, _lent.size())};
        const std::uint64_t hash =
            bytes.contains(page) ? protocol::checksumOf({reinterpret_cast<const char*>(copy + page.begin), page.size()})
                                 : 0;
        if (std::exchange(_hashes[index], hash) != hash || hash == 0)
            changed.push_back(page.intersection(bytes));
    }
    return IntervalSet(std::move(changed));
}

void HostSharing::take(const IntervalSet& bytes, TaskHandles& handles) {
    constexpr std::size_t mostWrites = 64;
    CommandTransfers transfers(handles, std::nullopt);
    for (const Interval run : _on ? bytes.without(_inUse) : IntervalSet()) {
        for (const Interval changed : changesIn(run, _lent.data()).thinned(mostWrites))
            transfers.write(_storage, Rect::of(changed), &_lent[changed.begin], Rect::of(changed).pitches);
    }
}

void HostSharing::takeChanges(const IntervalSet& touched, TaskHandles& handles) {
    const std::lock_guard lock(_mutex);
    take(touched, handles);
    _copied = _storage.memory.get() != _lent.data() ? Interval{0, _lent.size()} : _copied.united(touched);
}

void HostSharing::noteUse(const IntervalSet& touched, const IntervalSet& written) {
    const std::lock_guard lock(_mutex);
    const bool isListed = !_inUse.empty();
    _inUse = _inUse.united(touched);
    _written = _written.united(written);
    if (!_on || isListed)
        return;
    SharedInUse& list = SharedInUse::get();
    const std::lock_guard listing(list.mutex);
    list.all.push_back(weak_from_this());
    ++list.open;
}

void HostSharing::giveChanges() {
    const std::lock_guard lock(_mutex);
    _inUse = {};
    const std::byte* latest = _storage.memory.get();
    for (const Interval run : _on ? std::exchange(_written, {}) : IntervalSet()) {
        theEngine().access(_storage.id(), run, protocol::HostAccess::Kind::Read, [&] {
            const IntervalSet changed = changesIn(run, latest);
            for (const Interval bytes : latest != _lent.data() ? changed : IntervalSet())
                system::copyChanges(&_lent[bytes.begin], {latest + bytes.begin, bytes.size()});
        });
    }
}

void HostSharing::giveAllChanges() {
    SharedInUse& list = SharedInUse::get();
    if (list.open == 0)
        return;
    const std::lock_guard giving(list.giving);
    std::unique_lock listing(list.mutex);
    const auto all = std::exchange(list.all, {});
    listing.unlock();
    for (const std::weak_ptr<HostSharing>& one : all) {
        if (const auto sharing = one.lock())
            sharing->giveChanges();
    }
    list.open -= all.size();
}

void HostSharing::stop(TaskHandles& handles) {
    const std::lock_guard lock(_mutex);
    take(_copied, handles);
    _on = false;
    _hashes = {};
}

void HostSharing::detach() {
    const std::lock_guard lock(_mutex);
    _on = false;
}

} // namespace jcl::icd
