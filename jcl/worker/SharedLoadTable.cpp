#include <jcl/worker/SharedLoadTable.h>

#include <jcl/Error.h>
#include <jcl/status/Formats.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>

namespace jcl::worker {
namespace {

constexpr double freshSeconds = 1;

[[noreturn]] void failToShare() {
    throw Error(std::string("cannot share memory among the executors: ") + std::strerror(errno));
}

/// A file lock on byte number `slot` marks the slot as taken. The system frees the lock when its process ends.
struct flock claimOf(std::size_t slot) {
    struct flock claim{};
    claim.l_type = F_WRLCK;
    claim.l_start = static_cast<off_t>(slot);
    claim.l_len = 1;
    return claim;
}

/// A string in shared memory. It has no lock, so a reader may see a mix of the old and the new text.
class SharedText {
public:
    void set(std::string_view text) {
        for (std::size_t i = 0; i <= text.size() && i < _characters.size(); ++i)
            _characters.at(i).store(i < text.size() ? text[i] : '\0', std::memory_order_relaxed);
    }
    [[nodiscard]] std::string get() const {
        return status::printable(
            {_characters.begin(), std::ranges::find(_characters, '\0', [](const auto& one) { return one.load(); })});
    }

private:
    std::array<std::atomic<char>, 120> _characters;
};

struct SharedActivity {
    std::atomic<double> busySeconds;
    std::atomic<std::uint64_t> launches;
    std::atomic<std::uint64_t> bytesIn;
    std::atomic<std::uint64_t> bytesOut;
};

} // namespace

struct alignas(64) SharedLoadTable::Slot {
    std::atomic<double> postedAt;
    std::atomic<double> seconds;
    std::atomic<std::uint64_t> launches;
    std::atomic<double> clock; // the busy seconds; while busy, minus the current time, and so negative
    SharedActivity total;      // totals over all clients of this slot; `busySeconds` is unused
    SharedActivity atStart;    // the totals when the current client took the slot
    std::atomic<std::uint64_t> memoryBytes;
    SharedText client;
    SharedText kernel;

    [[nodiscard]] double busySeconds(double now) const {
        const double value = clock;
        return value < 0 ? value + std::min(now, postedAt + freshSeconds) : value;
    }
};

struct SharedLoadTable::Memory {
    std::atomic<std::size_t> used;
    std::array<Slot, 4096> slots; // as many as a device may have clients
};

SharedLoadTable::SharedLoadTable() : _descriptor(memfd_create("jcl-board", 0)) {
    if (ftruncate(_descriptor, sizeof(Memory)) != 0)
        failToShare();
    _memory = static_cast<Memory*>(mmap(nullptr, sizeof(Memory), PROT_READ, MAP_SHARED, _descriptor, 0));
    if (_memory == MAP_FAILED)
        failToShare();
}

SharedLoadTable::SharedLoadTable(int descriptor, std::string_view client)
    : _descriptor(descriptor),
      _memory(static_cast<Memory*>(mmap(nullptr, sizeof(Memory), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0))) {
    for (std::size_t i = 0; _memory != MAP_FAILED && i < _memory->slots.size(); ++i) {
        if (struct flock claim = claimOf(i); fcntl(descriptor, F_SETLK, &claim) != 0)
            continue;
        for (std::size_t used = _memory->used; used <= i && !_memory->used.compare_exchange_weak(used, i + 1);) {
        }
        _own = &_memory->slots[i];
        _own->atStart.busySeconds = _own->busySeconds(system::steadySeconds());
        for (const auto counter : {&SharedActivity::launches, &SharedActivity::bytesIn, &SharedActivity::bytesOut})
            _own->atStart.*counter = (_own->total.*counter).load();
        _own->launches = _own->memoryBytes = 0;
        _own->client.set(client);
        _own->kernel.set({});
        return;
    }
    failToShare();
}

void SharedLoadTable::count(const protocol::Activity& more) {
    const auto add = [](std::atomic<std::uint64_t>& counter, std::uint64_t amount) { // it has one writer
        counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
    };
    add(_own->total.launches, more.launches);
    add(_own->total.bytesIn, more.bytesIn);
    add(_own->total.bytesOut, more.bytesOut);
}

void SharedLoadTable::showKernel(std::string_view name) {
    _own->kernel.set(name);
}

void SharedLoadTable::showMemory(std::uint64_t bytes) {
    _own->memoryBytes = bytes;
}

void SharedLoadTable::describe(protocol::DeviceStatus& device, double now) const {
    for (std::size_t i = 0; i < std::min(_memory->used.load(), _memory->slots.size()); ++i) {
        const Slot& slot = _memory->slots[i];
        const protocol::Activity total{slot.busySeconds(now), slot.total.launches, slot.total.bytesIn,
                                       slot.total.bytesOut};
        device.activity.busySeconds += total.busySeconds;
        device.activity.launches += total.launches;
        device.activity.bytesIn += total.bytesIn;
        device.activity.bytesOut += total.bytesOut;
        if (struct flock claim = claimOf(i); fcntl(_descriptor, F_GETLK, &claim) == 0 && claim.l_type != F_UNLCK)
            device.clients.push_back(
                {slot.client.get(),
                 slot.kernel.get(),
                 slot.launches,
                 slot.memoryBytes,
                 {total.busySeconds - slot.atStart.busySeconds, total.launches - slot.atStart.launches,
                  total.bytesIn - slot.atStart.bytesIn, total.bytesOut - slot.atStart.bytesOut}});
    }
}

void SharedLoadTable::post(std::uint64_t launches, double seconds, double now) {
    constexpr auto relaxed = std::memory_order_relaxed;
    const double busy = std::max(_own->busySeconds(now), 0.0);
    _own->clock.store(busy, relaxed); // a negative `clock` must not be seen with an old `postedAt`
    _own->launches.store(launches, relaxed);
    _own->seconds.store(seconds, relaxed);
    _own->postedAt.store(now, std::memory_order_release);
    if (launches > 0)
        _own->clock.store(busy - now, std::memory_order_release);
}

SharedLoadTable::View SharedLoadTable::others(double now) const {
    View view;
    for (const Slot& slot : std::span(_memory->slots).first(std::min(_memory->used.load(), _memory->slots.size()))) {
        if (&slot == _own)
            continue;
        view.busySeconds += slot.busySeconds(now);
        const double age = now - slot.postedAt;
        if (age > freshSeconds)
            continue;
        ++view.load.clients;
        view.load.launches += slot.launches;
        view.load.busy += slot.launches > 0 ? 1 : 0;
        view.load.seconds += std::max(slot.seconds - age, slot.seconds / 2);
    }
    return view;
}

} // namespace jcl::worker
