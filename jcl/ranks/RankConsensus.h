#pragma once

#include <jcl/ranks/CommandLog.h>
#include <jcl/system/Cores.h>
#include <transport/mpi/MpiTransport.h>

#include <mutex>

namespace jcl::ranks {

/// Where the ranks meet to agree on something, and find out if they have diverged. It is never destroyed.
class RankConsensus final : public transport::Ranks { // NOLINT(cppcoreguidelines-virtual-class-destructor)
public:
    /// The first call waits for the other ranks.
    static RankConsensus& get();

    [[nodiscard]] Place place() const override { return _fabric.place(); }
    [[nodiscard]] Place placeOnMachine() const override { return _fabric.placeOnMachine(); }
    std::uint64_t note(std::uint64_t hash, const char* kind, std::string_view detail, bool writes) override;
    void noteBytes(std::uint64_t command, std::uint64_t hash) override;
    std::vector<std::string> exchange(std::string_view purpose, std::string_view mine) override;
    [[noreturn]] void stop(const std::string& reason) override;
    std::unique_ptr<transport::RankChannel> openChannel(transport::RankChannel::Listener listener) override;
    std::string takePrinted() override;

    /// Returns the value of the first rank that asks for the same at this point. Ranks that are elsewhere wait, so it
    /// does no harm if one reads a clock more often than another.
    std::string consult(std::string_view purpose, std::string_view mine);

    /// Keeps what a driver writes to standard output.
    void print(std::string_view text);

    /// At the end of the program.
    void adjourn(int status);

private:
    struct Word;

    RankConsensus() = default;
    std::vector<Word> meet(std::string_view purpose, std::string_view mine, bool lenient);
    [[noreturn]] void diverge(std::string_view purpose);

    transport::MpiTransport _fabric{system::bePrompt};
    std::recursive_mutex _meeting; // taken first
    std::mutex _mutex;
    CommandLog _commandLog;
    std::string _printed;
};

} // namespace jcl::ranks
