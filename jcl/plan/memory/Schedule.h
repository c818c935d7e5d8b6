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
    Interval bytes;
};

class Task;

/// The task on whose behalf an instruction runs.
struct Owner {
    TaskId task = {};
    bool waits = false; ///< Whether the task waits for it, and fails with it.
};

/// An instruction that has been given out and has not ended.
struct PendingInstruction {
    enum class Kind : std::uint8_t { Other, Build, Allocate, Upload, Download, Send, Receive, ConnectPeer, Launch };

    Kind kind = Kind::Other;
    Location location = {};
    Owner owner = {};
    std::vector<InstructionId> inputs = {}; ///< Those whose results it reads.
    InstructionId partner = {};             ///< Of a `Receive`, its `Send`: an input that it does not come after.
    Location peer = {};                     ///< The other end of a transfer or a meeting.
    bool repartitions = false;              ///< Of a transfer: it is the price of balancing.
    std::vector<Effect> effects = {};
    FailurePointer failure = {}; ///< Set once its results are known to be worthless.
    Interval span = {};          ///< Of a transfer, its bytes; of a launch, its units.
    double expectedSeconds = 0;
    std::shared_ptr<std::byte> memory = {}; ///< The client's, which a transfer keeps alive.
    std::shared_ptr<Task> job = {};         ///< Of a launch, which may outlast its outcome.
};

/// The instructions in flight, and how a failure spreads among them.
class Schedule {
public:
    Schedule(Output& output, const Clock& clock) : _output(output), _clock(clock) {}

    /// Gives out an instruction that follows `pending.inputs` and `after`. It inherits the doom of its inputs.
    InstructionId issue(Instruction::Operation operation, PendingInstruction pending,
                        std::vector<InstructionId> after = {});

    [[nodiscard]] bool isPending(InstructionId id) const {
        return id.value >= _firstRecent ? id <= _last && _recent[id.value - _firstRecent] != nullptr
                                        : !_pending.empty() && id >= _pending.begin()->first && _pending.contains(id);
    }
    [[nodiscard]] std::size_t size() const { return _pending.size(); }
    [[nodiscard]] const PendingInstruction& at(InstructionId id) const {
        const PendingInstruction* recent = id.value >= _firstRecent ? _recent.at(id.value - _firstRecent) : nullptr;
        return recent != nullptr ? *recent : _pending.at(id);
    }
    [[nodiscard]] const std::map<InstructionId, PendingInstruction>& allPending() const { return _pending; }

    /// The number of instructions that the task waits for.
    [[nodiscard]] std::size_t awaitedBy(TaskId task) const;

    /// The launches that the task waits for.
    [[nodiscard]] std::vector<InstructionId> launchesOf(TaskId task) const;

    /// Dooms these and all that read their results. Doomed launches are abandoned.
    void fail(const std::vector<InstructionId>& ids, const FailurePointer& failure);

    /// Tells its executor that a launch need not run.
    void abandon(InstructionId id);

    /// One of its inputs that has not landed, and so may yet turn out to have failed.
    [[nodiscard]] std::optional<InstructionId> openInput(InstructionId id) const;

    /// Executors report apart, so news of an instruction may come before that of a failed input. It is kept till then.
    void report(Completion completion);

    /// The next reported completion whose inputs have all landed. The caller must land it.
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
    std::map<InstructionId, PendingInstruction> _pending;
    std::deque<PendingInstruction*> _recent; // a faster way to the last of them, by id; null once one has landed
    std::uint64_t _firstRecent = 1;
    std::map<TaskId, std::size_t> _awaited;
    std::map<DeviceId, Backlog> _backlogs;
    std::deque<Completion> _reported;
    std::multimap<InstructionId, Completion> _kept; // by an input that is in flight
    std::map<SerialQueue, InstructionId> _lastIn;
    InstructionId _last;
};

} // namespace jcl::plan
