#include <jcl/worker/Board.h>

#include <jcl/Error.h>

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

} // namespace

struct alignas(64) Board::Place {
    std::atomic<double> postedAt;
    std::atomic<double> seconds;
    std::atomic<std::uint64_t> launches;
    std::atomic<double> clock; // the busy seconds; while they grow, less the time, which makes it negative

    [[nodiscard]] double busySeconds(double now) const {
        const double value = clock;
        return value < 0 ? value + std::min(now, postedAt + freshSeconds) : value;
    }
};

struct Board::Memory {
    std::atomic<std::size_t> used;
    std::array<Place, 4096> places; // as many as a device may have clients
};

int Board::create() {
    const int descriptor = memfd_create("jcl-board", 0);
    if (descriptor < 0 || ftruncate(descriptor, sizeof(Memory)) != 0)
        failToShare();
    return descriptor;
}

Board::Board(int descriptor)
    : _memory(static_cast<Memory*>(mmap(nullptr, sizeof(Memory), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0))) {
    for (std::size_t i = 0; _memory != MAP_FAILED && i < _memory->places.size(); ++i) {
        struct flock claim{};
        claim.l_type = F_WRLCK;
        claim.l_start = static_cast<off_t>(i);
        claim.l_len = 1;
        if (fcntl(descriptor, F_SETLK, &claim) != 0) // the system frees it when its process ends
            continue;
        for (std::size_t used = _memory->used; used <= i && !_memory->used.compare_exchange_weak(used, i + 1);) {
        }
        _own = &_memory->places[i];
        return;
    }
    failToShare();
}

void Board::post(std::uint64_t launches, double seconds, double now) {
    constexpr auto relaxed = std::memory_order_relaxed;
    const double busy = std::max(_own->busySeconds(now), 0.0);
    _own->clock.store(busy, relaxed); // a negative one must not be seen beside an old time
    _own->launches.store(launches, relaxed);
    _own->seconds.store(seconds, relaxed);
    _own->postedAt.store(now, std::memory_order_release);
    if (launches > 0)
        _own->clock.store(busy - now, std::memory_order_release);
}

Board::View Board::others(double now) const {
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
