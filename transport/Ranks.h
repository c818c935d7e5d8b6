#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jcl::transport {

/// Carries data between the ranks of a replicated program. Thread-safe. No callback comes from within a request but
/// `look`.
class RankChannel {
public:
    /// How its owner's cores should be used while something is awaited.
    enum class Pace : std::uint8_t {
        Idle,     ///< No letter is awaited.
        Awaiting, ///< One is.
        Computing ///< A kernel has the cores, so polling would slow it.
    };
    struct Listener {
        std::function<void(std::string_view)> letter;
        std::function<Pace()> pace; ///< Must not block.
    };
    /// Is told whether all the bytes have moved.
    using Done = std::function<void(bool)>;

    /// Nothing may be on its way.
    virtual ~RankChannel() = default;

    /// Messages between two ranks with one key are matched in order. Each has less than 2 GiB.
    virtual void send(std::size_t rank, std::uint64_t key, std::span<const std::byte> bytes, Done done) = 0;
    virtual void receive(std::size_t rank, std::uint64_t key, std::span<std::byte> bytes, Done done) = 0;

    /// Sends a few bytes to that rank's listener.
    virtual void post(std::size_t rank, std::string letter) = 0;
    /// Whether some of those have yet to leave.
    [[nodiscard]] virtual bool posting() const = 0;

    /// The pace may have changed.
    virtual void nudge() = 0;
    /// The same, but first makes the callbacks that are due on this thread, which saves waking another.
    virtual void look() = 0;
};

/// The processes that run one program under `jcl launch --replicated`. It lies in a library that is preloaded into
/// them, so that nothing else needs MPI. Thread-safe.
class Ranks {
public:
    /// Whether this process runs under that command.
    static bool areWanted();
    /// Null if not. Throws transport::Error in a child of the program.
    static Ranks* ofProcess();

    struct Place {
        std::size_t rank = 0;
        std::size_t count = 1;
    };
    [[nodiscard]] virtual Place place() const = 0;
    [[nodiscard]] virtual Place placeOnMachine() const = 0;

    /// Notes the next command, which all ranks must give. Returns its number. With `writes`, `noteBytes` follows.
    virtual std::uint64_t note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) = 0;
    virtual void noteBytes(std::uint64_t command, std::uint64_t hash) = 0;

    /// Returns what each rank has given. If they have come for different purposes, or after different commands, it
    /// stops them all.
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

/// While it lives, this thread and those that it starts read their own clocks and write their own files.
class Unreplicated {
public:
    Unreplicated();
    Unreplicated(const Unreplicated&) = delete;
    Unreplicated& operator=(const Unreplicated&) = delete;
    ~Unreplicated();
};

} // namespace jcl::transport

// What the preloaded library exports for these.
extern "C" {
/// Null in a child of the program.
[[gnu::visibility("default")]] jcl::transport::Ranks* jclRanks();
/// Enters an `Unreplicated` with 1, and leaves it with -1.
[[gnu::visibility("default")]] void jclStepAside(int step);
}
