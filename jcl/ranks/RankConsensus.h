#pragma once

#include <jcl/ranks/CommandLog.h>
#include <jcl/system/Cores.h>
#include <transport/mpi/MpiTransport.h>

#include <mutex>

namespace jcl::ranks {

/// The collective calls by which the ranks agree on values, and detect that they have diverged. Never destroyed.
class RankConsensus final : public transport::Ranks { // NOLINT(cppcoreguidelines-virtual-class-destructor)
public:
    /// The first call waits for the other ranks.
    static RankConsensus& get();

    [[nodiscard]] Place place() const override { return _mpi.place(); }
    [[nodiscard]] Place placeOnMachine() const override { return _mpi.placeOnMachine(); }
    std::uint64_t note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) override;
    void noteBytes(std::uint64_t command, std::uint64_t hash) override;
    std::vector<std::string> exchange(std::string_view purpose, std::string_view mine) override;
    [[noreturn]] void stop(const std::string& reason) override;
    std::unique_ptr<transport::RankChannel> openChannel(transport::RankChannel::Listener listener) override;
    std::string takePrinted() override;

    /// Returns `mine` of the lowest rank that calls this with the same `purpose` after the same number of commands.
    /// Ranks in `exchange` wait meanwhile, so it does no harm if one rank reads a clock more often than another.
    std::string agreeOn(std::string_view purpose, std::string_view mine);

    /// Stores what a driver writes to standard output, for `takePrinted`.
    void print(std::string_view text);

    /// Checks that all ranks end with the same status, and leaves MPI.
    void finalize(int status);

private:
    struct Message;

    RankConsensus() = default;
    std::vector<Message> allGather(std::string_view purpose, std::string_view mine, bool lenient);
    [[noreturn]] void diverge(std::string_view purpose);

    transport::MpiTransport _mpi{system::useShortTimeSlice};
    std::recursive_mutex _collectiveMutex; // locked before `_mutex`
    std::mutex _mutex;
    CommandLog _commandLog;
    std::string _printed;
};

} // namespace jcl::ranks
