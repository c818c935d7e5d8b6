#include <jcl/ranks/Input.h>

#include <jcl/protocol/Bytes.h>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

namespace jcl::ranks {
namespace {

/// A queue of pieces of standard input, each prefixed with its sequence number. An empty piece marks the end.
class Pieces {
public:
    void put(std::string_view message) {
        const std::lock_guard lock(_mutex);
        _pieces.emplace(protocol::unpacked<std::uint64_t>(message), message.substr(sizeof(std::uint64_t)));
        _arrived.notify_one();
    }

    std::string take(std::uint64_t number) {
        std::unique_lock lock(_mutex);
        _arrived.wait(lock, [&] { return _pieces.contains(number); });
        return std::move(_pieces.extract(number).mapped());
    }

private:
    std::mutex _mutex;
    std::condition_variable _arrived;
    std::map<std::uint64_t, std::string> _pieces;
};

std::string readSome(int file) {
    std::string piece(1 << 16, '\0');
    piece.resize(std::max<ssize_t>(read(file, piece.data(), piece.size()), 0));
    return piece;
}

} // namespace

void shareInput(transport::Ranks& ranks) {
    const transport::Unreplicated scope;
    auto* pieces = new Pieces(); // these last as long as the process
    auto* channel = ranks
                        .openChannel({[pieces](std::string_view message) { pieces->put(message); },
                                      [] { return transport::RankChannel::Pace::Idle; }})
                        .release();
    const int original = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    std::array ends{-1, -1};
    std::ignore = pipe2(ends.data(), O_CLOEXEC);
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    std::thread([pieces, channel, original, place = ranks.place(), pipe = ends[1]] {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        for (std::uint64_t number = 0;; ++number) {
            const std::string piece = place.rank == 0 ? readSome(original) : pieces->take(number);
            for (std::size_t rank = 1; place.rank == 0 && rank < place.count; ++rank)
                channel->sendEager(rank, protocol::packed(number) + piece);
            if (piece.empty() || write(pipe, piece.data(), piece.size()) < 0)
                break;
        }
        close(pipe);
    }).detach();
}

} // namespace jcl::ranks
