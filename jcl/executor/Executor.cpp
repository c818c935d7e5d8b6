#include <jcl/executor/Executor.h>

#include <jcl/executor/Building.h>
#include <jcl/executor/Inbox.h>
#include <jcl/executor/InlineTransfers.h>
#include <jcl/executor/Launcher.h>
#include <jcl/executor/Queries.h>
#include <jcl/executor/Quirks.h>
#include <jcl/executor/Transfers.h>
#include <jcl/protocol/DeviceClock.h>
#include <jcl/system/Clock.h>
#include <jcl/system/Cores.h>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace jcl::executor {

using namespace protocol; // NOLINT(google-build-using-namespace): all here is about instructions

class Executor::State {
public:
    explicit State(Setup setup)
        : _setup(std::move(setup)), _driver(_setup.device, _setup.computeUnits),
          _shared(quirks::sharesHostMemory(_driver.info)), _staging(_driver),
          _transfers(_staging, _copiers, _setup.dataChannel,
                     [this](Completion completion) { ended({std::move(completion)}); }),
          _compute(
              _driver, [this](std::vector<Completion> all) { ended(std::move(all)); },
              [this] { return _setup.dataChannel != nullptr && _setup.dataChannel->sendingEager(); }) {}

    ~State() { silence(); }

    void silence() {
        std::unique_lock lock(_mutex);
        _stopping = true;
        _reported.wait(lock, [this] { return !_reporting; });
    }

    void warmUp() {
        compile(_driver, ProgramSource::of("kernel void clear(global int* word) { *word = 0; }\n"), _macros,
                _setup.cacheFolder);
    }

    [[nodiscard]] Properties imageFormats() const { return imageFormatsOf(_driver); }

    void submit(std::vector<Instruction> instructions, const std::vector<InstructionId>& abandoned) {
        std::unique_lock lock(_mutex);
        for (Instruction& instruction : instructions) {
            const DependencyTracker::Lane lane =
                queued(instruction.operation) ? DependencyTracker::Lane(0) : std::nullopt;
            if (_dependencies.knows(instruction.id))
                continue;
            _inbox.expect(instruction);
            _dependencies.add(std::move(instruction), lane);
        }
        for (const InstructionId id : abandoned) {
            if (_dependencies.knows(id))
                _abandoned.insert(id);
        }
        startReady();
        const bool mayReport = _setup.dataChannel != nullptr && !_setup.inClient; // a local client holds its lock
        const bool due = !_ended.empty() && !_compute.reportsSoon();
        lock.unlock();
        if (due && mayReport)
            ended({});
        else if (due)
            _deferred.post([this] { ended({}); });
        _compute.kick();
    }

    [[nodiscard]] ComputeQueue& compute() { return _compute; }

    void deliver(InstructionId send, std::span<const std::byte> bytes, std::string_view error) {
        {
            const std::lock_guard lock(_mutex);
            _inbox.deliver(send, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, std::string(error));
        }
        ended({});
    }

private:
    /// Whether the operation goes through the device's in-order queue.
    [[nodiscard]] bool queued(const Instruction::Operation& operation) const {
        const auto isQueued = [this]<class Operation>(const Operation& one) {
            if constexpr (std::is_same_v<Operation, Copy> || std::is_same_v<Operation, Peek>)
                return !_shared;
            else if constexpr (std::is_same_v<Operation, Fill>)
                return !_shared && InlineTransfers::suitsDriver(one);
            else if constexpr (std::is_same_v<Operation, Send> || std::is_same_v<Operation, Receive>)
                return !_shared && isEager(one.bytes);
            else if constexpr (std::is_same_v<Operation, Upload> || std::is_same_v<Operation, Download>)
                return !_shared && isSmall(one.bytes);
            else
                return std::is_same_v<Operation, Launch>;
        };
        return std::visit(isQueued, operation);
    }

    static bool isEager(const Strided& bytes) { return bytes.size() <= maxEagerBytes; }
    static bool isSmall(const Strided& bytes) { return bytes.size() <= maxInlineBytes; }

    void ended(std::vector<Completion> completions) {
        std::unique_lock lock(_mutex);
        if (_stopping)
            return;
        if (!_traced.empty() && !completions.empty() && completions.back().endedAt != 0) // best clock sample
            _deviceClock.place(completions.back().endedAt, system::steadySeconds());
        for (Completion& completion : completions)
            note(std::move(completion));
        startReady();
        lock.unlock();
        _compute.kick();

        lock.lock();
        while (!_reporting && !_ended.empty() && !_stopping) {
            _reporting = true;
            completions = std::exchange(_ended, {});
            lock.unlock();
            _setup.report(std::move(completions));
            lock.lock();
            _reporting = false;
            _reported.notify_all();
        }
    }

    void note(Completion completion) {
        if (const auto began = _traced.extract(completion.id)) {
            const bool launch = completion.endedAt != 0;
            const double end =
                launch ? _deviceClock.place(completion.endedAt, system::steadySeconds()) : system::steadySeconds();
            completion.traced = {static_cast<std::uint64_t>(1e9 * (launch ? end - completion.seconds : began.mapped())),
                                 static_cast<std::uint64_t>(1e9 * end)};
        }
        _dependencies.ended(completion.id);
        _abandoned.erase(completion.id);
        _ended.push_back(std::move(completion));
    }

    void startReady() {
        while (auto instruction = _dependencies.take()) {
            const InstructionId id = instruction->id;
            _independent = std::ranges::none_of(instruction->after,
                                                [this](InstructionId other) { return _dependencies.knows(other); });
            if (instruction->traced)
                _traced[id] = system::steadySeconds();
            try {
                std::visit([&](auto& operation) { start(id, std::move(operation)); }, instruction->operation);
            } catch (const std::exception& error) {
                note({id, 0, describe(error)});
            }
        }
    }

    void push(ComputeQueue::Step step) {
        _dependencies.started(step.completion.id);
        step.awaited = step.awaited || _dependencies.feedsPeer(step.completion.id);
        _compute.push(std::move(step));
    }

    void finish(Completion completion, InlineTransfers::Rest rest) {
        if (!rest)
            return note(std::move(completion));
        rest->completion = std::move(completion);
        push(std::move(*rest));
    }

    [[nodiscard]] DataChannel& peers() const {
        if (_setup.dataChannel == nullptr)
            throw DeviceError("a device in the client's process has no peers");
        return *_setup.dataChannel;
    }

    /// Runs `task(Completion&)` on another thread, without the lock.
    template <class Task> void post(system::TaskPool& pool, InstructionId id, Task task) {
        pool.post([this, id, task = std::move(task)]() mutable {
            Completion completion{id};
            try {
                task(completion);
            } catch (const std::exception& error) {
                completion.error = describe(error);
                completion.wrongOptions = dynamic_cast<const OptionsError*>(&error) != nullptr;
            }
            ended({std::move(completion)});
        });
    }

    [[nodiscard]] WindowPointer find(WindowId id) const {
        const auto found = _windows.find(id);
        return found == _windows.end() ? nullptr : found->second;
    }

    template <class Objects> void requireRoom(const Objects& objects, std::size_t most, const char* kind) {
        const std::lock_guard lock(_mutex);
        if (objects.size() >= most)
            throw DeviceError(fmt::format("a client may have {} {} on it", most, kind));
    }

    /// Null unless the source is a build for splitting that came with its original.
    std::shared_ptr<BuiltProgram> builtWithOriginal(const ProgramSource& source) {
        const std::lock_guard lock(_mutex);
        const auto original = _programs.find(source.original);
        return source.hasOriginal() && original != _programs.end() ? original->second->forSplitting : nullptr;
    }

    void start(InstructionId id, Build build) {
        post(_builder, id, [this, source = std::move(build.source)](Completion& completion) {
            requireRoom(_programs, _setup.mostPrograms, "programs");
            std::shared_ptr<BuiltProgram> program = builtWithOriginal(*source);
            if (!program)
                program = std::make_shared<BuiltProgram>(compile(_driver, *source, _macros, _setup.cacheFolder));
            completion.signatures = program->signatures;
            completion.log = program->log;
            const std::lock_guard lock(_mutex);
            _programs[source->id] = std::move(program);
        });
    }

    void start(InstructionId id, Forget forget) {
        post(_builder, id, [this, forget](Completion&) {
            const auto calling = _driver.lock();
            const std::lock_guard lock(_mutex);
            _programs.erase(forget.program);
        });
    }

    void start(InstructionId id, Allocate allocate) {
        post(_deferred, id, [this, allocate](Completion&) {
            requireRoom(_windows, _setup.mostWindows, "buffers");
            std::unique_lock lock(_mutex);
            if (const std::uint64_t limit = _setup.memoryLimit; limit != 0 && allocate.used() > limit - _usedBytes)
                throw DeviceError(fmt::format("a client may take {} bytes of its memory, and asked for {} beyond {}",
                                              limit, allocate.used(), _usedBytes));
            lock.unlock();
            WindowPointer window = _staging.allocate(allocate);
            lock.lock();
            _usedBytes += allocate.used();
            _windows[allocate.window].swap(window);
            lock.unlock();
        });
    }

    void start(InstructionId id, Release release) {
        WindowPointer window = std::move(_windows[release.window]);
        _usedBytes -= window ? window->used : 0;
        _windows.erase(release.window);
        post(_deferred, id, [window = std::move(window)](Completion&) mutable { window = nullptr; });
    }

    void start(InstructionId id, const Upload& upload) {
        if (!isSmall(upload.bytes))
            return _transfers.receive(id, {Location::client(), id}, find(upload.window), upload.bytes, upload.host);
        const auto data = upload.host != nullptr ? std::span(upload.host, upload.bytes.size())
                                                 : std::as_bytes(std::span(upload.inlined));
        finish({id}, _inlineTransfers.write(find(upload.window), upload.bytes, data));
    }

    void start(InstructionId id, const Download& download) {
        if (!isSmall(download.bytes))
            return _transfers.send(id, {Location::client(), id}, find(download.window), download.bytes, download.host);
        const auto reader = [host = download.host](std::span<const std::byte> bytes, Completion& completion) {
            if (host != nullptr)
                std::ranges::copy(bytes, host);
            else
                completion.data.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        };
        Completion completion{id};
        InlineTransfers::Rest rest = _inlineTransfers.read(find(download.window), download.bytes, reader, completion);
        finish(std::move(completion), std::move(rest));
    }

    void start(InstructionId id, const Peek& peek) {
        if (!isSmall(peek.bytes))
            throw DeviceError("too many bytes were asked for");
        const auto reader = [](std::span<const std::byte> bytes, Completion& completion) {
            completion.answer.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        };
        Completion completion{id};
        InlineTransfers::Rest rest = _inlineTransfers.read(find(peek.window), peek.bytes, reader, completion);
        finish(std::move(completion), std::move(rest));
    }

    void start(InstructionId id, const Send& send) {
        const DataChannel::Route route{send.peer, id};
        DataChannel& dataChannel = peers();
        if (!isEager(send.bytes))
            return _transfers.send(id, route, find(send.window), send.bytes);
        const auto reader = [&dataChannel, route](std::span<const std::byte> bytes, const Completion& completion) {
            dataChannel.sendEager(route, bytes, completion.error);
        };
        try {
            Completion completion{id};
            InlineTransfers::Rest rest = _inlineTransfers.read(find(send.window), send.bytes, reader, completion);
            if (rest)
                rest->awaited = true;
            finish({id}, std::move(rest));
        } catch (const DeviceError& error) { // the peer must get a message even so
            dataChannel.sendEager(route, {}, error.what());
            throw;
        }
    }

    void start(InstructionId id, const Receive& receive) {
        std::ignore = peers();
        if (!isEager(receive.bytes))
            return _transfers.receive(id, {receive.peer, receive.send}, find(receive.window), receive.bytes);
        const std::string bytes = _inbox.take(receive);
        finish({id}, _inlineTransfers.write(find(receive.window), receive.bytes, std::as_bytes(std::span(bytes))));
    }

    void start(InstructionId id, ConnectPeer connectPeer) {
        _deferred.post([this, id, &dataChannel = peers(), connectPeer = std::move(connectPeer)] {
            try {
                dataChannel.connectPeer(connectPeer, [this, id](const std::string& error) { ended({{id, 0, error}}); });
            } catch (const std::exception& error) {
                ended({{id, 0, error.what()}});
            }
        });
    }

    void start(InstructionId id, const DisconnectPeer& disconnectPeer) {
        post(_deferred, id,
             [&dataChannel = peers(), disconnectPeer](Completion&) { dataChannel.disconnectPeer(disconnectPeer); });
        _inbox.peerDisconnected(disconnectPeer);
    }

    void start(InstructionId id, const Copy& copy) {
        if (copy.box.exists() && (copy.box.bytes() == 0 || copy.box.reach(copy.box.from) != copy.bytes.size()))
            throw DeviceError("the rows of a copy do not fit its bytes");
        if (_shared && !isSmall(copy.bytes))
            return _transfers.copy(id, find(copy.from), find(copy.to), copy);
        finish({id}, InlineTransfers::copy(find(copy.from), find(copy.to), copy));
    }

    void start(InstructionId id, const Fill& fill) {
        if (fill.pattern.empty())
            throw DeviceError("a fill came without its pattern");
        if (_shared ? !isSmall(fill.bytes) : !InlineTransfers::suitsDriver(fill))
            return _transfers.fill(id, find(fill.window), fill);
        finish({id}, InlineTransfers::fill(find(fill.window), fill));
    }

    void start(InstructionId id, Launch launch) {
        constexpr double unknownSeconds = 1;
        const auto found = _programs.find(launch.program);
        auto program = found == _programs.end() ? nullptr : found->second;
        ComputeQueue::Step step{.enqueue = {}, .completion = {id}};
        step.expectedSeconds = launch.expectedSeconds > 0 ? launch.expectedSeconds : unknownSeconds;
        const bool copiesImages =
            std::ranges::count(launch.arguments, LaunchArgument::Kind::Image, &LaunchArgument::kind) != 0;
        if (_independent && program && !program->asWritten && !copiesImages)
            step.independent = singleCallOf(launch);
        step.timed = launch.timed || _traced.contains(id);
        if (program && launch.kernel < program->kernels.size())
            step.kernel = &program->kernels[launch.kernel];
        if (program && program->prints && _setup.takePrinted)
            step.finish = [this](Completion& completion) { completion.data = _setup.takePrinted(); };
        protocol::PooledVector<WindowPointer> windows;
        windows.reserve(launch.arguments.size());
        for (const LaunchArgument& argument : launch.arguments)
            windows.push_back(argument.window != WindowId() ? find(argument.window) : nullptr);
        step.enqueue = [this, id, program = std::move(program), launch = std::move(launch),
                        windows = std::move(windows)](const cl::CommandQueue& queue, Events* events) {
            if (abandoned(id))
                return;
            if (!program)
                throw DeviceError("the program is not built");
            enqueueLaunch(_driver, queue, *program, id, launch, windows, events);
        };
        push(std::move(step));
    }

    void start(InstructionId id, const std::variant<GrantAccess, FindBounds>& /*operation*/) {
        note({id, 0, "only the client can run this instruction"});
    }

    bool abandoned(InstructionId id) {
        const std::lock_guard lock(_mutex);
        return _stopping || _abandoned.contains(id);
    }

    const Setup _setup;
    const Driver _driver;
    const bool _shared; // the device's windows are in host memory
    Staging _staging;
    InlineTransfers _inlineTransfers{_staging};
    DeviceMacros _macros{_driver, _setup.cacheFolder}; // for the builder's thread

    std::mutex _mutex; // guards the members down to the threads
    std::condition_variable _reported;
    DependencyTracker _dependencies;
    Inbox _inbox{_dependencies};
    std::map<ProgramId, std::shared_ptr<BuiltProgram>> _programs;
    std::map<WindowId, WindowPointer> _windows;
    std::uint64_t _usedBytes = 0; // the bytes that `_windows` use
    std::set<InstructionId> _abandoned;
    std::map<InstructionId, double> _traced; // with their start times
    DeviceClock _deviceClock;
    std::vector<Completion> _ended; // and not yet reported
    bool _independent = false;      // the instruction being started has no pending dependency
    bool _reporting = false;
    bool _stopping = false;

    Transfers _transfers;
    ComputeQueue _compute;
    system::TaskPool _builder{1};
    system::TaskPool _deferred{1};
    system::TaskPool _copiers{system::copyThreads()};
};

Executor::Executor(Setup setup) {
    try {
        _state = std::make_unique<State>(std::move(setup));
    } catch (const cl::Error& error) {
        throw DeviceError("it cannot be opened: " + describe(error));
    }
}

Executor::~Executor() = default;

void Executor::warmUp() {
    _state->warmUp();
}

Properties Executor::imageFormats() const {
    return _state->imageFormats();
}

void Executor::submit(std::vector<Instruction> instructions, const std::vector<InstructionId>& abandoned) {
    _state->submit(std::move(instructions), abandoned);
}

void Executor::silence() {
    _state->silence();
}

void Executor::setPolled(bool polled) {
    _state->compute().setPolled(polled);
}

bool Executor::poll() {
    return _state->compute().poll();
}

bool Executor::computing() const {
    return _state->compute().busy();
}

void Executor::deliver(InstructionId send, std::span<const std::byte> bytes, std::string_view error) {
    _state->deliver(send, bytes, error);
}

} // namespace jcl::executor
