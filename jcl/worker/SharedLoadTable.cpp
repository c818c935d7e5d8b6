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

/// The lock on this byte marks a place as taken. The system frees it when its process ends.
struct flock claimOf(std::size_t place) {
    struct flock claim{};
    claim.l_type = F_WRLCK;
    claim.l_start = static_cast<off_t>(place);
    claim.l_len = 1;
    return claim;
}

/// A reader may see parts of two.
class SharedText {
public:
    void set(std::string_view text) {
        for (std::size_t i = 0; i <= text.size() && i < _letters.size(); ++i)
            _letters.at(i).store(i < text.size() ? text[i] : '\0', std::memory_order_relaxed);
    }
    [[nodiscard]] std::string get() const {
        return status::printable(
            {_letters.begin(), std::ranges::find(_letters, '\0', [](const auto& one) { return one.load(); })});
    }

private:
    std::array<std::atomic<char>, 120> _letters;
};

struct SharedActivity {
    std::atomic<double> busySeconds;
    std::atomic<std::uint64_t> launches;
    std::atomic<std::uint64_t> bytesIn;
    std::atomic<std::uint64_t> bytesOut;
};

} // namespace

struct alignas(64) SharedLoadTable::Place {
    std::atomic<double> postedAt;
    std::atomic<double> seconds;
    std::atomic<std::uint64_t> launches;
    std::atomic<double> clock; // the busy seconds; while they grow, less the time, which makes it negative
    SharedActivity ever;       // of all that have had the place, but for the busy seconds
    SharedActivity before;     // that of the present client began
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
    std::array<Place, 4096> places; // as many as a device may have clients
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
    for (std::size_t i = 0; _memory != MAP_FAILED && i < _memory->places.size(); ++i) {
        if (struct flock claim = claimOf(i); fcntl(descriptor, F_SETLK, &claim) != 0)
            continue;
        for (std::size_t used = _memory->used; used <= i && !_memory->used.compare_exchange_weak(used, i + 1);) {
        }
        _own = &_memory->places[i];
        _own->before.busySeconds = _own->busySeconds(system::steadySeconds());
        for (const auto counter : {&SharedActivity::launches, &SharedActivity::bytesIn, &SharedActivity::bytesOut})
            _own->before.*counter = (_own->ever.*counter).load();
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
    add(_own->ever.launches, more.launches);
    add(_own->ever.bytesIn, more.bytesIn);
    add(_own->ever.bytesOut, more.bytesOut);
}

void SharedLoadTable::showKernel(std::string_view name) {
    _own->kernel.set(name);
}

void SharedLoadTable::showMemory(std::uint64_t bytes) {
    _own->memoryBytes = bytes;
}

void SharedLoadTable::describe(protocol::DeviceStatus& device, double now) const {
    for (std::size_t i = 0; i < std::min(_memory->used.load(), _memory->places.size()); ++i) {
        const Place& place = _memory->places[i];
        const protocol::Activity ever{place.busySeconds(now), place.ever.launches, place.ever.bytesIn,
                                      place.ever.bytesOut};
        device.activity.busySeconds += ever.busySeconds;
        device.activity.launches += ever.launches;
        device.activity.bytesIn += ever.bytesIn;
        device.activity.bytesOut += ever.bytesOut;
        if (struct flock claim = claimOf(i); fcntl(_descriptor, F_GETLK, &claim) == 0 && claim.l_type != F_UNLCK)
            device.clients.push_back(
                {place.client.get(),
                 place.kernel.get(),
                 place.launches,
                 place.memoryBytes,
                 {ever.busySeconds - place.before.busySeconds, ever.launches - place.before.launches,
                  ever.bytesIn - place.before.bytesIn, ever.bytesOut - place.before.bytesOut}});
    }
}

void SharedLoadTable::post(std::uint64_t launches, double seconds, double now) {
    constexpr auto relaxed = std::memory_order_relaxed;
    const double busy = std::max(_own->busySeconds(now), 0.0);
    _own->clock.store(busy, relaxed); // a negative one must not be seen beside an old time
    _own->launches.store(launches, relaxed);
    _own->seconds.store(seconds, relaxed);
    _own->postedAt.store(now, std::memory_order_release);
    if (launches > 0)
        _own->clock.store(busy - now, std::memory_order_release);
}

SharedLoadTable::View SharedLoadTable::others(double now) const {
    View view;
    for (const Place& place :
         std::span(_memory->places).first(std::min(_memory->used.load(), _memory->places.size()))) {
        if (&place == _own)
            continue;
        view.busySeconds += place.busySeconds(now);
        const double age = now - place.postedAt;
        if (age > freshSeconds)
            continue;
        ++view.load.clients;
        view.load.launches += place.launches;
        view.load.busy += place.launches > 0 ? 1 : 0;
        view.load.seconds += std::max(place.seconds - age, place.seconds / 2);
    }
    return view;
}

} // namespace jcl::worker
