#include <jcl/icd/HostSharing.h>

#include <jcl/icd/Session.h>
#include <jcl/plan/Names.h>
#include <jcl/protocol/Seal.h>

#include <cstring>

namespace jcl::icd {
namespace {

using protocol::Interval;
using protocol::IntervalSet;

constexpr std::uint64_t sharedPage = 4096;

/// Those that commands have used since the last wait. It is never destroyed.
struct SharedInUse {
    static SharedInUse& get() {
        static auto* const list = new SharedInUse();
        return *list;
    }

    std::recursive_mutex giving; // so that no wait ends while another thread still gives what it should see
    std::mutex mutex;
    std::vector<std::weak_ptr<HostSharing>> all;
    std::atomic<std::size_t> open = 0; // those in the list, and those being given
};

} // namespace

IntervalSet HostSharing::pagesOf(const IntervalSet& bytes) const {
    std::vector<Interval> pages;
    for (const auto& [begin, end] : bytes)
        pages.push_back({begin / sharedPage * sharedPage,
                         std::min<std::uint64_t>(plan::divideUp(end, sharedPage) * sharedPage, _lent.size())});
    return IntervalSet(std::move(pages));
}

IntervalSet HostSharing::rehash(Interval pages, const std::byte* memory) {
    _hashes.resize(plan::divideUp(_lent.size(), sharedPage));
    std::vector<Interval> changed;
    for (std::uint64_t at = pages.begin; at < pages.end; at += sharedPage) {
        const Interval page{at, std::min(at + sharedPage, pages.end)};
        const std::uint64_t hash = protocol::checksumOf({reinterpret_cast<const char*>(memory + at), page.size()});
        if (std::exchange(_hashes[at / sharedPage], hash) != hash)
            changed.push_back(page);
    }
    return IntervalSet(std::move(changed));
}

void HostSharing::takeChanges(const IntervalSet& touched, Receipts& receipts) {
    constexpr std::size_t mostWrites = 64;
    const std::lock_guard lock(_mutex);
    if (!_on)
        return;
    Transfers transfers(receipts, protocol::hostDevice);
    for (const Interval pages : _inUse ? IntervalSet() : _hashed) {
        const IntervalSet changed = rehash(pages, _lent.data());
        for (const Interval bytes : changed.count() > mostWrites ? changed.hull() : changed)
            transfers.write(_storage, Rows::of(bytes), &_lent[bytes.begin], Rows::of(bytes).pitches);
    }
    std::ignore = _storage.id(); // at whose first call a storage with a copy of its own reads all pages
    const IntervalSet wanted = pagesOf(_storage.memory.get() != _lent.data() ? Interval{0, _lent.size()} : touched);
    for (const Interval pages : wanted.without(_hashed))
        rehash(pages, _lent.data());
    _hashed = _hashed.united(wanted);
}

void HostSharing::noteUse(const IntervalSet& written) {
    const std::lock_guard lock(_mutex);
    _written = _written.united(pagesOf(written));
    if (!_on || std::exchange(_inUse, true))
        return;
    SharedInUse& list = SharedInUse::get();
    const std::lock_guard listing(list.mutex);
    list.all.push_back(weak_from_this());
    ++list.open;
}

void HostSharing::giveChanges() {
    const std::lock_guard lock(_mutex);
    _inUse = false;
    const std::byte* latest = _storage.memory.get();
    for (const Interval pages : _on ? std::exchange(_written, {}) : IntervalSet()) {
        theEngine().touch(_storage.id(), pages, protocol::TouchBuffer::Kind::Read, [&] {
            const IntervalSet changed = rehash(pages, latest);
            for (const Interval bytes : latest != _lent.data() ? changed : IntervalSet())
                std::memcpy(&_lent[bytes.begin], latest + bytes.begin, bytes.size());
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

void HostSharing::stop() {
    const std::lock_guard lock(_mutex);
    _on = false;
    _hashes = {};
}

} // namespace jcl::icd
