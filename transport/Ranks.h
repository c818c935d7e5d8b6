#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jcl::transport {

/// A channel for data between the ranks of a replicated program. Thread-safe. Of its methods, only `look` runs
/// callbacks on the calling thread.
class RankChannel {
public:
    /// What the channel's owner is doing, which decides how often the channel polls MPI.
    enum class Pace : std::uint8_t {
        Idle,     ///< No eager message is expected.
        Awaiting, ///< An eager message is expected.
        Computing ///< A kernel has the cores, so polling would slow it.
    };
    struct Listener {
        std::function<void(std::string_view)> onMessage;
        std::function<Pace()> pace; ///< Must not block.
    };
    /// Its argument says whether all the bytes were transferred.
    using Done = std::function<void(bool)>;

    /// No transfer may be in progress.
    virtual ~RankChannel() = default;

    /// Messages between two ranks with one key are matched in order. Each has less than 2 GiB.
    virtual void send(std::size_t rank, std::uint64_t key, std::span<const std::byte> bytes, Done done) = 0;
    virtual void receive(std::size_t rank, std::uint64_t key, std::span<std::byte> bytes, Done done) = 0;

    /// Sends an eager message to that rank's listener.
    virtual void sendEager(std::size_t rank, std::string message) = 0;
    /// Whether any eager message is still unsent.
    [[nodiscard]] virtual bool sendingEager() const = 0;

    /// Wakes the polling thread, because the pace may have changed.
    virtual void wake() = 0;
    /// Polls once on this thread, which saves waking another, and then nudges if an eager message is still expected.
    virtual void look() = 0;
};

/// The processes that run one program under `jcl launch --replicated`. The implementation is in a library that is
/// preloaded into them, so that nothing else needs MPI. Thread-safe.
class Ranks {
public:
    /// Whether this process runs under `jcl launch --replicated`.
    static bool areWanted();
    /// Null unless `areWanted()`. Throws transport::Error in a child process of the program.
    static Ranks* ofProcess();

    struct Place {
        std::size_t rank = 0;
        std::size_t count = 1;
    };
    [[nodiscard]] virtual Place place() const = 0;
    [[nodiscard]] virtual Place placeOnMachine() const = 0;

    /// Records the next command, which all ranks must issue. Returns its number. With `writes`, `noteBytes` follows.
    virtual std::uint64_t note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) = 0;
    virtual void noteBytes(std::uint64_t command, std::uint64_t hash) = 0;

    /// An all-gather: returns every rank's `mine`. Stops the run if the ranks give different purposes, or have issued
    /// different commands.
    virtual std::vector<std::string> exchange(std::string_view purpose, std::string_view mine) = 0;

    /// Ends the run with that message. Every rank must call it.
    [[noreturn]] virtual void stop(const std::string& reason) = 0;

    /// Every rank must call it.
    virtual std::unique_ptr<RankChannel> openChannel(RankChannel::Listener listener) = 0;

    /// What drivers have written to standard output since the last call.
    virtual std::string takePrinted() = 0;

protected:
    ~Ranks() = default;
};

/// A scope in which this thread, and any thread that it starts, uses the real clocks and files, without other ranks.
class Unreplicated {
public:
    Unreplicated();
    Unreplicated(const Unreplicated&) = delete;
    Unreplicated& operator=(const Unreplicated&) = delete;
    ~Unreplicated();
};

} // namespace jcl::transport

// The functions that the preloaded library exports for the classes above.
extern "C" {
/// Null in a child of the program.
[[gnu::visibility("default")]] jcl::transport::Ranks* jclRanks();
/// Enters an `Unreplicated` with 1, and leaves it with -1.
[[gnu::visibility("default")]] void jclStepAside(int step);
}
