#include <transport/mpi/MpiTransport.h>

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): `poll` ends the requests

namespace jcl::transport {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Pace = RankChannel::Pace;

constexpr int eagerTag = 0;

Ranks::Place placeIn(MPI_Comm ranks) {
    int rank = 0;
    int count = 0;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &count);
    return {static_cast<std::size_t>(rank), static_cast<std::size_t>(count)};
}

} // namespace

class MpiTransport::State {
public:
    /// Called with the request's status, or with null if the request has failed.
    using Ended = std::function<void(const MPI_Status*)>;

    struct Mailbox {
        MPI_Comm ranks;
        RankChannel::Listener listener;
    };

    explicit State(void (*prepare)()) {
        int level = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
        MPI_Comm machine = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        place = placeIn(MPI_COMM_WORLD);
        placeOnMachine = placeIn(machine);
        int* most = nullptr;
        int found = 0;
        MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&most), &found);
        mostTag = *most;
        _poller = std::thread([this, prepare] {
            prepare();
            pollLoop();
        });
    }

    /// Starts a request through `begin(MPI_Request*)`. `poll` calls `ended` when the request ends.
    template <class Begin> void start(Begin begin, Ended ended) {
        const std::lock_guard lock(_mpi);
        if (_left)
            return;
        begin(&_requests.emplace_back(MPI_REQUEST_NULL));
        _endings.push_back(std::move(ended));
        _open = _requests.size();
    }

    /// Like `start`, but returns true, and never calls `ended`, if the request ends at once.
    template <class Begin> bool endsAtOnce(Begin begin, Ended ended) {
        const std::lock_guard lock(_mpi);
        MPI_Request request = MPI_REQUEST_NULL;
        int over = 1;
        if (!_left) {
            begin(&request);
            MPI_Test(&request, &over, MPI_STATUS_IGNORE);
        }
        if (over == 0) {
            _requests.push_back(request);
            _endings.push_back(std::move(ended));
            _open = _requests.size();
        }
        return over != 0;
    }

    /// Starts a request and waits for it. Polls briefly first, in case the other ranks are already waiting.
    template <class Begin> void run(Begin begin) {
        std::promise<void> promise;
        const std::future<void> ended = promise.get_future();
        const auto isOver = [&] { return ended.wait_for(0s) == std::future_status::ready; };
        start(begin, [kept = std::make_shared<std::promise<void>>(std::move(promise))](const MPI_Status*) {
            kept->set_value();
        });
        for (const Clock::time_point end = Clock::now() + 50us; !isOver() && Clock::now() < end;)
            poll();
        if (!isOver())
            wake();
        ended.wait();
    }

    void wake() {
        ++_nudges;
        if (_sleepers == 0)
            return;
        const std::lock_guard lock(_sleeping);
        _nudged.notify_all();
    }

    std::list<Mailbox>::iterator open(RankChannel::Listener listener) {
        MPI_Comm ranks = MPI_COMM_NULL;
        run([&](MPI_Request* request) { MPI_Comm_idup(MPI_COMM_WORLD, &ranks, request); });
        const std::scoped_lock lock(_polling, _mpi);
        MPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN); // ranks that have diverged may send more than is expected
        return _mailboxes.insert(_mailboxes.end(), {ranks, std::move(listener)});
    }

    void close(std::list<Mailbox>::iterator mailbox) {
        const std::scoped_lock lock(_polling, _mpi);
        if (!_left)
            MPI_Comm_free(&mailbox->ranks);
        _mailboxes.erase(mailbox);
    }

    void leave() {
        _left = true;
        wake();
        _poller.join();
        const std::lock_guard lock(_mpi);
        MPI_Finalize();
    }

    Ranks::Place place;
    Ranks::Place placeOnMachine;
    std::uint64_t mostTag = 0;

    struct PollResult {
        bool moved = false;
        Pace pace = Pace::Awaiting;
    };

    /// Runs the callbacks of ended requests and arrived messages, unless a poll is already in progress.
    PollResult poll() {
        static thread_local bool within = false;
        const auto polling = within ? std::unique_lock<std::mutex>() : std::unique_lock(_polling, std::try_to_lock);
        if (!polling)
            return {};
        std::vector<std::function<void()>> callbacks;
        {
            const std::lock_guard lock(_mpi);
            if (_left)
                return {};
            takeEnded(callbacks);
            for (Mailbox& mailbox : _mailboxes)
                takeEager(mailbox);
            takeEnded(callbacks);
        }
        within = true;
        for (const std::function<void()>& callback : callbacks)
            callback();
        within = false;
        PollResult result{!callbacks.empty(), Pace::Idle};
        for (const Mailbox& mailbox : _mailboxes)
            result.pace = std::max(result.pace, mailbox.listener.pace());
        return result;
    }

private:
    void takeEnded(std::vector<std::function<void()>>& callbacks) {
        if (_requests.empty())
            return;
        _places.resize(_requests.size());
        _statuses.resize(_requests.size());
        int count = 0;
        const bool well = MPI_Testsome(static_cast<int>(_requests.size()), _requests.data(), &count, _places.data(),
                                       _statuses.data()) == MPI_SUCCESS;
        if (count <= 0)
            return;
        for (int i = 0; i < count; ++i) {
            callbacks.emplace_back([ended = std::exchange(_endings[_places[i]], nullptr), status = _statuses[i], well] {
                ended(well || status.MPI_ERROR == MPI_SUCCESS ? &status : nullptr);
            });
            _requests[_places[i]] = MPI_REQUEST_NULL;
        }
        std::erase(_requests, MPI_REQUEST_NULL);
        std::erase(_endings, nullptr);
        _open = _requests.size();
    }

    void takeEager(Mailbox& mailbox) {
        for (;;) {
            int found = 0;
            MPI_Message message = MPI_MESSAGE_NULL;
            MPI_Status status;
            MPI_Improbe(MPI_ANY_SOURCE, eagerTag, mailbox.ranks, &found, &message, &status);
            if (found == 0)
                return;
            int size = 0;
            MPI_Get_count(&status, MPI_BYTE, &size);
            const auto text = std::make_shared<std::string>(size, '\0');
            MPI_Imrecv(text->data(), size, MPI_BYTE, &message, &_requests.emplace_back(MPI_REQUEST_NULL));
            _endings.emplace_back([text, &mailbox](const MPI_Status*) { mailbox.listener.onMessage(*text); });
        }
    }

    /// The pause between polls, since MPI cannot wake a thread: none just after activity, and long while a kernel runs.
    void rest(Pace pace, Clock::time_point active, std::uint64_t nudges) {
        const Clock::duration idle = Clock::now() - active;
        if (pace == Pace::Computing)
            sleep(_open > 0 ? std::clamp<Clock::duration>(idle / 2, 200us, 2ms) : 10ms, nudges);
        else if (idle > 2ms)
            sleep(std::min<Clock::duration>(idle / 32, 1ms), nudges);
        else
            std::this_thread::yield();
    }

    void sleep(Clock::duration limit, std::uint64_t nudges) {
        std::unique_lock lock(_sleeping);
        ++_sleepers;
        _nudged.wait_for(lock, limit, [&] { return _nudges != nudges; });
        --_sleepers;
    }

    void pollLoop() {
        std::uint64_t seen = 0;
        for (Clock::time_point active = Clock::now(); !_left;) {
            const std::uint64_t nudges = _nudges;
            const PollResult result = poll();
            if (result.moved || std::exchange(seen, nudges) != nudges)
                active = Clock::now();
            if (result.moved)
                continue;
            if (result.pace == Pace::Idle && _open == 0) // an eager message may still come unexpectedly
                sleep(10ms, nudges);
            else
                rest(result.pace, active, nudges);
        }
    }

    std::mutex _polling; // locked before `_mpi`
    std::mutex _mpi;
    std::vector<MPI_Request> _requests;
    std::vector<Ended> _endings; // one for each request
    std::vector<int> _places;
    std::vector<MPI_Status> _statuses;
    std::list<Mailbox> _mailboxes;
    std::atomic<std::size_t> _open = 0;
    std::atomic<bool> _left = false;

    std::mutex _sleeping;
    std::condition_variable _nudged;
    std::atomic<std::uint64_t> _nudges = 0;
    std::atomic<std::size_t> _sleepers = 0;
    std::thread _poller;
};

class MpiTransport::Channel final : public RankChannel {
public:
    Channel(State& state, Listener listener) : _state(state), _mailbox(state.open(std::move(listener))) {}
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() override { _state.close(_mailbox); }

    void send(std::size_t rank, std::uint64_t key, std::span<const std::byte> bytes, Done done) override {
        _state.start(sending(rank, tagOf(key), bytes),
                     [done = std::move(done)](const MPI_Status* status) { done(status != nullptr); });
        _state.wake();
    }

    void receive(std::size_t rank, std::uint64_t key, std::span<std::byte> bytes, Done done) override {
        const int size = static_cast<int>(bytes.size());
        _state.start(
            [&](MPI_Request* request) {
                MPI_Irecv(bytes.data(), size, MPI_BYTE, static_cast<int>(rank), tagOf(key), _mailbox->ranks, request);
            },
            [size, done = std::move(done)](const MPI_Status* status) {
                int received = -1;
                if (status != nullptr)
                    MPI_Get_count(status, MPI_BYTE, &received);
                done(received == size);
            });
        _state.wake();
    }

    void sendEager(std::size_t rank, std::string message) override {
        const auto kept = std::make_shared<std::string>(std::move(message));
        ++*_posting;
        if (_state.endsAtOnce(sending(rank, eagerTag, std::as_bytes(std::span(*kept))),
                              [kept, sendingEager = _posting](const MPI_Status*) { --*sendingEager; }))
            --*_posting;
        else
            _state.wake();
    }

    [[nodiscard]] bool sendingEager() const override { return *_posting > 0; }
    void wake() override { _state.wake(); }

    void look() override {
        if (_state.poll().pace == Pace::Awaiting)
            _state.wake();
    }

private:
    /// Keys do not collide in practice: there are millions of tags, and only thousands of messages in flight.
    [[nodiscard]] int tagOf(std::uint64_t key) const { return static_cast<int>(1 + (key % _state.mostTag)); }

    [[nodiscard]] std::function<void(MPI_Request*)> sending(std::size_t rank, int tag,
                                                            std::span<const std::byte> bytes) const {
        return [=, ranks = _mailbox->ranks](MPI_Request* request) {
            MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(rank), tag, ranks,
                      request);
        };
    }

    State& _state;
    const std::list<State::Mailbox>::iterator _mailbox;
    const std::shared_ptr<std::atomic<std::size_t>> _posting = std::make_shared<std::atomic<std::size_t>>(0);
};

MpiTransport::MpiTransport(void (*prepare)()) : _state(std::make_unique<State>(prepare)) {}

MpiTransport::~MpiTransport() = default;

Ranks::Place MpiTransport::place() const {
    return _state->place;
}

Ranks::Place MpiTransport::placeOnMachine() const {
    return _state->placeOnMachine;
}

std::vector<std::string> MpiTransport::gather(std::string_view mine) {
    struct Head { // of fixed size; most messages fit, which saves a second all-gather
        std::uint32_t size = 0;
        std::array<char, 252> bytes{};
    };
    Head own{static_cast<std::uint32_t>(mine.size())};
    mine.remove_prefix(mine.copy(own.bytes.data(), own.bytes.size()));
    std::vector<Head> heads(place().count);
    _state->run([&](MPI_Request* request) {
        MPI_Iallgather(&own, sizeof own, MPI_BYTE, heads.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD, request);
    });

    std::vector<std::string> all;
    std::vector<int> sizes;
    std::vector<int> starts{0};
    all.reserve(heads.size());
    for (const Head& head : heads) {
        all.emplace_back(head.bytes.data(), std::min<std::size_t>(head.size, head.bytes.size()));
        starts.push_back(starts.back() + sizes.emplace_back(head.size - all.back().size()));
    }
    if (starts.back() == 0)
        return all;
    std::string tails(starts.back(), '\0');
    _state->run([&](MPI_Request* request) {
        MPI_Iallgatherv(mine.data(), static_cast<int>(mine.size()), MPI_BYTE, tails.data(), sizes.data(), starts.data(),
                        MPI_BYTE, MPI_COMM_WORLD, request);
    });
    for (std::size_t rank = 0; rank < all.size(); ++rank)
        all[rank].append(tails, starts[rank], sizes[rank]);
    return all;
}

std::unique_ptr<RankChannel> MpiTransport::openChannel(RankChannel::Listener listener) {
    return std::make_unique<Channel>(*_state, std::move(listener));
}

void MpiTransport::leave() {
    _state->leave();
}

} // namespace jcl::transport

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
