#pragma once

#include <jcl/engine/replica/CommandHasher.h>
#include <jcl/plan/commands/PlanCache.h>

#include <atomic>
#include <unordered_map>

namespace jcl::engine {

/// Tracks one rank's part of the plan that all ranks make, and the completions of that part. Not thread-safe.
///
/// The ranks' planners stay alike because their logs do. A rank orders its own instructions by their real ends, but
/// completions enter its log only in rounds, in which the ranks exchange them and take the first rank's clock.
class Replica {
public:
    Replica(transport::Ranks& given, const plan::Members& members, bool hashesData)
        : ranks(given), hasher(given, hashesData), _members(members), _rank(given.place().rank) {}

    /// Adds to `own` what this rank must run for a planned instruction, which is mostly nothing.
    void admit(protocol::Instruction instruction, std::vector<protocol::Instruction>& own);

    /// The same for a *repeat*: a command that reuses a plan, and stays out of the log. `call` is null unless it is a
    /// job.
    void admit(const plan::PlanCache::Plan& plan, const protocol::KernelCall* call,
               std::vector<protocol::Instruction>& own);

    /// Reports that an instruction which `admit` added has ended.
    void ended(protocol::Completion completion);
    [[nodiscard]] std::size_t running() const { return _running.size(); }

    /// A task has entered the log.
    void submitted(protocol::TaskId task) { _submissions.push_back({task, ownSeconds()}); }

    /// This rank's message for the next round.
    [[nodiscard]] std::string takeMessage();

    struct Submission {
        protocol::TaskId task;
        double seconds = 0;
        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & task & seconds; }
    };
    struct Round {
        std::vector<protocol::Completion> completions; ///< Those that have now ended on every rank that runs them.
        std::vector<Submission> submissions;           ///< Since the last round.
    };
    /// Merges the messages of all ranks. Stops the run after a failure that no command's outcome can report.
    Round merge(const std::vector<std::string>& messages);

    /// The first rank's clock in the last round.
    [[nodiscard]] double seconds() const { return _seconds; }
    /// An upper bound, known to all ranks, on the instructions of repeats that any rank still has to run.
    [[nodiscard]] std::uint64_t openRepeats() const { return _openRepeats; }

    transport::Ranks& ranks;
    CommandHasher hasher;

private:
    static constexpr std::uint64_t repeatBit = std::uint64_t{1} << 63;
    static constexpr std::uint64_t fenceBit = repeatBit >> 1;

    struct Running {
        protocol::Location location;
        bool everywhere = false;  // every rank runs it
        double* timing = nullptr; // of a repeat's launch
    };
    /// Planned instructions and repeats know nothing of each other, so on each device a fence separates them.
    struct Lane {
        bool inRepeats = false;
        protocol::InstructionId fence;
        std::map<protocol::WindowId, plan::Uses> uses; // by repeats since the fence
    };
    struct RoundMessage {
        double seconds = 0;
        std::uint64_t openRepeats = 0;
        std::string fault;
        std::vector<protocol::Completion> own;
        std::vector<protocol::Completion> everywhere;
        std::vector<Submission> submissions;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & seconds & openRepeats & fault & own & everywhere & submissions;
        }
    };

    [[nodiscard]] static double ownSeconds();
    Lane& enterLane(protocol::Instruction& instruction, bool repeat, std::vector<protocol::Instruction>& own);

    const plan::Members& _members;
    const std::size_t _rank;
    const double _opened = ownSeconds();
    std::unordered_map<std::uint64_t, Running> _running;
    std::map<protocol::Location, Lane> _lanes;
    std::map<std::array<std::uint64_t, 4>, double> _timings; // by device, program, kernel and items
    std::uint64_t _repeats = 0;
    std::uint64_t _fences = 0;
    std::uint64_t _ownRepeats = 0; // that are running
    std::uint64_t _openRepeats = 0;
    RoundMessage _message;
    std::vector<Submission> _submissions;
    std::map<protocol::InstructionId, std::pair<std::size_t, protocol::Completion>> _partly; // ended on so many ranks
    std::atomic<double> _seconds = 0;
};

} // namespace jcl::engine
