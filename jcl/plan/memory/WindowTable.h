#pragma once

#include <jcl/plan/memory/Directory.h>
#include <jcl/plan/memory/Schedule.h>
#include <jcl/plan/memory/Uses.h>
#include <jcl/plan/model/Member.h>

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

namespace jcl::plan {

/// A location's memory for part of a buffer, and the pending instructions that use it.
struct Window {
    WindowId id;
    BufferId buffer;
    Location location;
    Interval bytes;
    IntervalSet extents = bytes; ///< The bytes that take memory and may be used; fewer if it is sparse.
    InstructionId allocation = {};
    bool scratch = false;       ///< Private to one speculative chunk, and unknown to the directory.
    std::uint64_t lastUsed = 0; ///< For eviction.
    InstructionId lastWrite = {};
    IntervalSet poisoned = {}; ///< For tests: bytes that `Mover::poison` overwrote, and nothing since.
    Uses uses = {};
};

/// An instruction as it was issued, with the bytes that it touches, so that it can be issued again.
struct RecordedInstruction {
    struct Use {
        WindowId window;
        Strided bytes;
        bool writes;
    };

    Location location;
    Instruction::Operation operation;
    std::vector<Use> uses;
};

/// The interface through which the memory classes reach the policies' per-buffer state.
class BufferObserver {
public:
    virtual ~BufferObserver() = default;
    virtual void dropped(BufferId buffer) = 0;
    /// Whether a command has written the buffer since the application last did.
    [[nodiscard]] virtual bool wasChanged(BufferId buffer) const = 0;
};

/// A buffer that is bound to the grid.
struct BufferRecord {
    std::shared_ptr<std::byte> memory;
    Window* host;
    Directory directory;
    bool startsAsZeros; ///< The client's memory takes up no room until it is written.
    bool shared;        ///< Executors on this machine can map that memory.
    std::map<DeviceId, std::vector<Window*>> windows = {}; ///< On the devices.

    Window* pin = nullptr; ///< Covers the whole buffer, is never evicted, and is refreshed after each command.

    /// What is known of a buffer that serves as indices, for one version of its directory.
    struct Indices {
        std::uint64_t version = 0;
        std::uint64_t width = 0;
        std::uint64_t jobs = 0; ///< That have used this version.
        std::shared_ptr<const ValueBounds> bounds = {};
    };
    std::optional<Indices> indices = {};
};

/// Owns all buffers and windows, counts the memory that they take, and orders the instructions that use them.
class WindowTable {
public:
    /// Windows start on a multiple of this, so that a pointer which is moved back by as much stays aligned.
    static constexpr std::uint64_t alignment = 256;

    WindowTable(const Members& members, Schedule& schedule, BufferObserver& observer)
        : _members(members), _schedule(schedule), _observer(observer) {}

    void addBuffer(const AddBuffer& command);
    /// Adds a buffer of the planner's own, whose contents count as zeros.
    BufferId addOwn(std::shared_ptr<std::byte> memory, std::uint64_t size);
    /// The same, with memory that is not initialized. Pages that no transfer touches take up no room.
    BufferId addOwn(std::uint64_t size);

    /// Releases the buffer's windows on the devices, after their uses.
    void clear(BufferId id);
    /// Like `clear`, and then forgets the buffer.
    void dropBuffer(BufferId id);
    [[nodiscard]] BufferRecord& buffer(BufferId id) { return _buffers.at(id); }
    [[nodiscard]] const BufferRecord& buffer(BufferId id) const { return _buffers.at(id); }
    [[nodiscard]] std::map<BufferId, BufferRecord>& buffers() { return _buffers; }
    [[nodiscard]] bool hasBuffer(BufferId id) const { return _buffers.contains(id); }

    // These change a buffer's directory, as the functions of `Directory` with the same names describe.
    void written(const Window& window, const Strided& bytes, TaskId writer) {
        buffer(window.buffer).directory.written(bytes, window.id, writer, _oldestTask);
    }
    void filled(BufferId id, Interval bytes, const FillPattern& fillPattern, TaskId writer) {
        buffer(id).directory.filled(bytes, fillPattern, writer, _oldestTask);
    }
    void keepOnly(const Window& window, Interval bytes) { buffer(window.buffer).directory.keepOnly(bytes, window.id); }
    void vouch(const Window& window, Interval bytes, TaskId writer) {
        buffer(window.buffer).directory.vouch(bytes, window.id, writer);
    }
    void reset(BufferId id, Interval bytes, const Directory::Entry& entry) { buffer(id).directory.reset(bytes, entry); }
    /// Does nothing if the buffer has been dropped.
    void spoil(BufferId id, const Strided& bytes, TaskId writer, const FailurePointer& failure);
    void makeFailuresFinal();
    /// Removes from the directory what a failed instruction was to allocate or write.
    void undo(InstructionId id, const PendingInstruction& failed);
    /// All earlier tasks have ended, so the directories may forget them as writers.
    void setOldestTask(TaskId task) { _oldestTask = task; }

    /// How many of the bytes would have to travel to that location.
    [[nodiscard]] std::uint64_t missingBytes(BufferId id, Location location, const StridedSet& bytes) const;

    /// Whether the device can use the buffer directly in the client's memory.
    [[nodiscard]] bool reaches(DeviceId device, BufferId id) const;

    /// Whether that program does so, for which the memory must be aligned.
    [[nodiscard]] bool worksInPlace(DeviceId device, BufferId id, const ProgramSource& source) const {
        return reaches(device, id) &&
               reinterpret_cast<std::uintptr_t>(buffer(id).memory.get()) % source.traits.alignment == 0;
    }

    /// Null once the window has been released.
    [[nodiscard]] Window* find(WindowId id);
    [[nodiscard]] const Window* find(WindowId id) const;
    [[nodiscard]] Window& at(WindowId id) { return _windows.at(id); }
    [[nodiscard]] const Window& at(WindowId id) const { return _windows.at(id); }

    /// If memory is short, or much is about to be freed, the allocation waits for the device's earlier releases.
    Window& allocate(BufferId buffer, DeviceId device, const IntervalSet& extents, bool scratch);

    /// The release follows the window's uses. Bytes that only this window held are spoiled by `failure`.
    void release(Window& window, const FailurePointer& failure = {});

    void pin(Window& window) {
        buffer(window.buffer).pin = &window;
        _anyPins = true;
    }
    /// Null if the buffer has no pinned window, or has been dropped.
    [[nodiscard]] Window* pinOf(BufferId id) { return _anyPins && hasBuffer(id) ? buffer(id).pin : nullptr; }
    [[nodiscard]] bool isPin(const Window& window) { return buffer(window.buffer).pin == &window; }

    /// Makes a scratch window an ordinary one.
    void keep(Window& window);

    /// A pointer into the window's buffer, for a kernel that touches those bytes. In the client, it points to byte
    /// `origin`.
    [[nodiscard]] LaunchArgument argumentFor(const Window& window, Interval touched, std::uint64_t origin = 0);

    [[nodiscard]] std::uint64_t scratchOn(DeviceId device) { return _devices[device].scratchBytes; }
    [[nodiscard]] std::uint64_t bytesOn(DeviceId device) { return _devices[device].bytes; }
    [[nodiscard]] const std::set<WindowId>& windowsOn(DeviceId device) { return _devices[device].windows; }

    /// Calls `plan`, and returns the instructions that it has issued through an `InstructionBuilder`.
    template <class Plan> std::vector<RecordedInstruction> record(Plan plan) {
        _recording.emplace();
        plan();
        return *std::exchange(_recording, std::nullopt);
    }

    /// Collects what one instruction does to windows, and issues it with the dependencies that follow.
    class InstructionBuilder {
    public:
        InstructionBuilder(WindowTable& table, PendingInstruction pending)
            : _table(table), _pending(std::move(pending)) {}
        /// Waits for the window's allocation, even if none of its bytes is touched.
        void names(const Window& window) { _pending.inputs.push_back(window.allocation); }
        InstructionBuilder& reads(Window& window, const Strided& bytes);
        InstructionBuilder& writes(Window& window, const Strided& bytes);
        /// Waits for all uses, as a write does, but changes nothing.
        InstructionBuilder& follows(Window& window, const Strided& bytes);
        /// Waits for another instruction, without reading its results.
        void follows(InstructionId other) { _after.push_back(other); }
        InstructionId issue(Instruction::Operation operation);

    private:
        WindowTable& _table;
        PendingInstruction _pending;
        InstructionIds _after;
        PooledVector<std::pair<Window*, Strided>> _reads;
    };

private:
    struct DeviceMemory {
        std::uint64_t bytes = 0;
        std::uint64_t scratchBytes = 0; // included in `bytes`
        std::set<WindowId> windows;
        std::deque<std::pair<InstructionId, std::uint64_t>> releases; // pending; each follows the one before
        std::uint64_t releasingBytes = 0;

        [[nodiscard]] InstructionId lastRelease() const {
            return releases.empty() ? InstructionId() : releases.back().first;
        }
    };

    const Members& _members;
    Schedule& _schedule;
    BufferObserver& _observer;
    TaskId _oldestTask;
    bool _anyPins = false;
    std::optional<std::vector<RecordedInstruction>> _recording;
    std::map<BufferId, BufferRecord> _buffers;
    std::unordered_map<WindowId, Window, WindowId::Hash> _windows;
    std::map<DeviceId, DeviceMemory> _devices;
    WindowId _last;
    BufferId _lastOwn{std::uint64_t{1} << 63}; // far above the application's ids
};

} // namespace jcl::plan
