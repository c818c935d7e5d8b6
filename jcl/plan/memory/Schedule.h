#pragma once

#include <jcl/plan/geometry/Claim.h>
#include <jcl/plan/model/Backlog.h>
#include <jcl/plan/model/Clock.h>

#include <deque>
#include <map>
#include <vector>

namespace jcl::plan {

/// Bytes of a window that an instruction writes.
struct Effect {
    BufferId buffer;
    WindowId window;
    Strided bytes;
};

class Task;

/// The task on whose behalf an instruction runs.
struct Owner {
    TaskId task = {};
    bool waits = false;   ///< Whether the task waits for the instruction, and fails with it.
    BufferId buffer = {}; ///< For the report: the application's buffer that a transfer serves.
};

/// An instruction that has been issued and has not retired.
struct PendingInstruction {
    enum class Kind : std::uint8_t { Other, Build, Allocate, Upload, Download, Send, Receive, ConnectPeer, Launch };

    Kind kind = Kind::Other;
    Location location = {};
    Owner owner = {};
    InstructionIds inputs = {}; ///< The instructions whose results it reads.
    InstructionId partner = {}; ///< A `Receive`'s `Send`: an input, though the two run at once.
    Location peer = {};         ///< The other end of a transfer or of a `ConnectPeer`.
    bool repartitions = false;  ///< The transfer is due to balancing.
    PooledVector<Effect> effects = {};
    FailurePointer failure = {}; ///< Set once it, or an input, is known to have failed.
    Interval span = {};          ///< Of a transfer, its packed bytes; of a launch, its units.
    double expectedSeconds = 0;
    std::shared_ptr<std::byte> memory = {}; ///< Keeps the client's memory alive during a transfer.
    std::shared_ptr<Task> job = {};         ///< A launch's task. The launch may outlast the task's outcome.
    std::shared_ptr<std::optional<std::string>> answer = {}; ///< Gets the completion's answer, unless it fails.
};

/// Issues and retires instructions, and spreads failures among the pending ones.
class Schedule {
public:
    Schedule(Output& output, const Clock& clock) : _output(output), _clock(clock) {}

    /// Issues an instruction that follows `pending.inputs` and `after`. It inherits the failure of any input.
    InstructionId issue(Instruction::Operation operation, PendingInstruction pending, InstructionIds after = {});

    [[nodiscard]] bool isPending(InstructionId id) const {
        return id.value >= _firstRecent ? id <= _last && _recent[id.value - _firstRecent] != nullptr
                                        : !_pending.empty() && id >= _pending.begin()->first && _pending.contains(id);
    }
    [[nodiscard]] std::size_t size() const { return _pending.size(); }
    [[nodiscard]] const PendingInstruction& at(InstructionId id) const {
        const PendingInstruction* recent = id.value >= _firstRecent ? _recent.at(id.value - _firstRecent) : nullptr;
        return recent != nullptr ? *recent : _pending.at(id);
    }
    [[nodiscard]] const PooledMap<InstructionId, PendingInstruction>& allPending() const { return _pending; }

    /// The number of instructions that the task waits for.
    [[nodiscard]] std::size_t awaitedBy(TaskId task) const;

    /// The launches that the task waits for.
    [[nodiscard]] std::vector<InstructionId> launchesOf(TaskId task) const;

    /// Marks these instructions, and all that read their results, as failed. Failed launches are abandoned.
    void fail(const std::vector<InstructionId>& ids, const FailurePointer& failure);

    /// Tells its executor that a launch need not run.
    void abandon(InstructionId id);

    /// An input of the instruction that has not retired, and so may yet turn out to have failed.
    [[nodiscard]] std::optional<InstructionId> openInput(InstructionId id) const;

    /// Queues a completion until its inputs have retired: another executor may yet report that an input failed.
    void report(Completion completion);

    /// The next reported completion whose inputs have all retired. The caller must `retire` it.
    std::optional<Completion> nextToRetire();

    PendingInstruction retire(InstructionId id);

    [[nodiscard]] const Backlog& backlog(DeviceId device) const;

    /// The last launch in that queue, which the next must follow.
    [[nodiscard]] InstructionId lastIn(SerialQueue queue) const {
        return _lastIn.contains(queue) ? _lastIn.at(queue) : InstructionId();
    }
    void append(SerialQueue queue, InstructionId launch) { _lastIn[queue] = launch; }

    /// Asks the engine for a `Tick` no later than that time.
    void wakeBy(double time) { _output.wakeAt = std::min(_output.wakeAt.value_or(time), time); }
    /// Asks the engine to end the device's executor, which is then lost for that reason.
    void dismiss(DeviceId device, std::string reason) { _output.dismissed.push_back({device, std::move(reason)}); }

private:
    Output& _output;
    const Clock& _clock;
    PooledMap<InstructionId, PendingInstruction> _pending;
    std::deque<PendingInstruction*> _recent; // a fast index of the latest, by id; null once retired
    std::uint64_t _firstRecent = 1;
    PooledMap<TaskId, std::size_t> _awaited;
    std::map<DeviceId, Backlog> _backlogs;
    PooledDeque<Completion> _reported;
    std::multimap<InstructionId, Completion> _kept; // by the pending input that each waits for
    std::map<SerialQueue, InstructionId> _lastIn;
    InstructionId _last;
};

} // namespace jcl::plan
