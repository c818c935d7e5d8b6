#include <jcl/executor/Executor.h>

#include <jcl/executor/ComputeQueue.h>
#include <jcl/executor/Gate.h>
#include <jcl/executor/Launcher.h>
#include <jcl/executor/Quirks.h>
#include <jcl/executor/Transfers.h>
#include <jcl/system/Cores.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

namespace jcl::executor {

using namespace protocol; // NOLINT(google-build-using-namespace): all here is about instructions

class Executor::State {
public:
    explicit State(Setup setup)
        : _setup(std::move(setup)), _driver(_setup.device, _setup.computeUnits),
          _shared(quirks::sharesHostMemory(_driver.info)), _staging(_driver),
          _transfers(_staging, _copiers, _setup.conduit,
                     [this](Completion completion) { ended({std::move(completion)}); }),
          _compute(_driver, [this](std::vector<Completion> all) { ended(std::move(all)); }) {}

    ~State() {
        std::unique_lock lock(_mutex);
        _stopping = true;
        _reported.wait(lock, [this] { return !_reporting; });
    }

    void warmUp() const {
        compile(_driver, {{}, "kernel void clear(global int* word) { *word = 0; }\n", "", {}}, _setup.cacheFolder);
    }

    void submit(std::vector<Instruction> instructions, const std::vector<InstructionId>& abandoned) {
        std::unique_lock lock(_mutex);
        for (Instruction& instruction : instructions) {
            const Gate::Lane lane = queued(instruction.operation) ? Gate::Lane(0) : std::nullopt;
            if (!_gate.knows(instruction.id))
                _gate.add(std::move(instruction), lane);
        }
        for (const InstructionId id : abandoned) {
            if (_gate.knows(id))
                _abandoned.insert(id);
        }
        startReady();
        const bool mayReport = _setup.conduit != nullptr; // a client in this process is holding its lock
        const bool due = !_ended.empty() && !_compute.reportsSoon();
        lock.unlock();
        if (due && mayReport)
            ended({});
        else if (due)
            _chores.post([this] { ended({}); });
        _compute.kick(mayReport);
    }

private:
    /// Whether it goes through the device's in-order queue.
    [[nodiscard]] bool queued(const Instruction::Operation& operation) const {
        if (const auto* upload = std::get_if<Upload>(&operation))
            return !_shared && upload->bytes.size() <= maxInlineBytes;
        if (const auto* download = std::get_if<Download>(&operation))
            return !_shared && download->bytes.size() <= maxInlineBytes;
        return std::holds_alternative<Launch>(operation) ||
               (!_shared && (std::holds_alternative<Copy>(operation) || std::holds_alternative<Clear>(operation)));
    }

    void ended(std::vector<Completion> completions) {
        std::unique_lock lock(_mutex);
        if (_stopping)
            return;
        for (Completion& completion : completions)
            note(std::move(completion));
        startReady();
        lock.unlock();
        _compute.kick(false);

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
        _gate.ended(completion.id);
        _abandoned.erase(completion.id);
        _ended.push_back(std::move(completion));
    }

    void startReady() {
        while (auto instruction = _gate.take()) {
            const InstructionId id = instruction->id;
            _independent =
                std::ranges::none_of(instruction->after, [this](InstructionId other) { return _gate.knows(other); });
            try {
                std::visit([&](auto& operation) { start(id, std::move(operation)); }, instruction->operation);
            } catch (const std::exception& error) {
                note({id, 0, describe(error)});
            }
        }
    }

    void push(ComputeQueue::Step step) {
        _gate.started(step.completion.id);
        _compute.push(std::move(step));
    }

    /// Runs `task(Completion&)` on another thread, without the lock.
    template <class Task> void post(TaskPool& pool, InstructionId id, Task task) {
        pool.post([this, id, task = std::move(task)]() mutable {
            Completion completion{id};
            try {
                task(completion);
            } catch (const std::exception& error) {
                completion.error = describe(error);
            }
            ended({std::move(completion)});
        });
    }

    [[nodiscard]] WindowPointer find(WindowId id) const {
        const auto found = _windows.find(id);
        return found == _windows.end() ? nullptr : found->second;
    }

    void start(InstructionId id, Build build) {
        post(_builder, id, [this, source = std::move(build.source)](Completion& completion) {
            auto program = std::make_shared<BuiltProgram>(compile(_driver, *source, _setup.cacheFolder));
            completion.signatures = program->signatures;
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
        post(_chores, id, [this, allocate](Completion&) {
            WindowPointer window = _staging.allocate(allocate.bytes);
            const std::lock_guard lock(_mutex);
            _windows[allocate.window].swap(window);
        });
    }

    void start(InstructionId id, Release release) {
        WindowPointer window = std::move(_windows[release.window]);
        _windows.erase(release.window);
        post(_chores, id, [window = std::move(window)](Completion&) mutable { window = nullptr; });
    }

    void start(InstructionId id, Upload upload) {
        WindowPointer window = find(upload.window);
        const std::size_t size = upload.bytes.size();
        if (size > maxInlineBytes)
            return _transfers.upload(id, upload, std::move(window));
        if (upload.host == nullptr && upload.inlined.size() != size)
            throw DeviceError("an upload came without its bytes");
        const void* data = upload.host != nullptr ? static_cast<const void*>(upload.host) : upload.inlined.data();
        const std::size_t offset = existing(window).offsetOf(upload.bytes);
        if (_shared) {
            std::memcpy(window->shared.get() + offset, data, size);
            return note({id});
        }
        const auto slot = _staging.slot();
        std::memcpy(slot.get(), data, size);
        push({[window, offset, size, slot](const cl::CommandQueue& queue, Events* events) {
                  queue.enqueueWriteBuffer(window->buffer, CL_FALSE, offset, size, slot.get(), nullptr, added(events));
              },
              {id}});
    }

    void start(InstructionId id, Download download) {
        WindowPointer window = find(download.window);
        const std::size_t size = download.bytes.size();
        if (size > maxInlineBytes)
            return _transfers.download(id, download, std::move(window));
        const std::size_t offset = existing(window).offsetOf(download.bytes);
        const auto from =
            _shared ? std::shared_ptr<std::byte>(window->shared, window->shared.get() + offset) : _staging.slot();
        const auto finish = [from, size, host = download.host](Completion& completion) {
            if (host != nullptr)
                std::memcpy(host, from.get(), size);
            else
                completion.data.assign(reinterpret_cast<const char*>(from.get()), size);
        };
        if (_shared) {
            Completion completion{id};
            finish(completion);
            return note(std::move(completion));
        }
        push({[window, offset, size, from](const cl::CommandQueue& queue, Events* events) {
                  queue.enqueueReadBuffer(window->buffer, CL_FALSE, offset, size, from.get(), nullptr, added(events));
              },
              {id},
              finish});
    }

    void start(InstructionId id, Copy copy) {
        const WindowPointer from = find(copy.from);
        const WindowPointer to = find(copy.to);
        const std::size_t source = existing(from).offsetOf(copy.bytes);
        const std::size_t destination = existing(to).offsetOf(copy.bytes);
        if (_shared)
            return _transfers.copy(id, copy.bytes, from, to);
        push({[=, size = copy.bytes.size()](const cl::CommandQueue& queue, Events* events) {
                  queue.enqueueCopyBuffer(from->buffer, to->buffer, source, destination, size, nullptr, added(events));
              },
              {id}});
    }

    void start(InstructionId id, Clear clear) {
        const WindowPointer window = find(clear.window);
        const std::size_t offset = existing(window).offsetOf(clear.bytes);
        if (_shared)
            return _transfers.copy(id, clear.bytes, nullptr, window);
        push({[=, size = clear.bytes.size()](const cl::CommandQueue& queue, Events* events) {
                  queue.enqueueFillBuffer(window->buffer, cl_uchar{0}, offset, size, nullptr, added(events));
              },
              {id}});
    }

    void start(InstructionId id, Launch launch) {
        constexpr double unknownSeconds = 1;
        const auto found = _programs.find(launch.program);
        auto program = found == _programs.end() ? nullptr : found->second;
        ComputeQueue::Step step{.enqueue = {}, .completion = {id}};
        step.expectedSeconds = launch.expectedSeconds > 0 ? launch.expectedSeconds : unknownSeconds;
        step.independent = _independent ? singleCallOf(launch) : std::nullopt;
        if (program && launch.kernel < program->kernels.size())
            step.kernel = &program->kernels[launch.kernel];
        if (program && program->prints && _setup.takePrinted)
            step.finish = [this](Completion& completion) { completion.data = _setup.takePrinted(); };
        std::vector<WindowPointer> windows;
        windows.reserve(launch.arguments.size());
        for (const LaunchArgument& argument : launch.arguments)
            windows.push_back(argument.kind == LaunchArgument::Kind::Window ? find(argument.window) : nullptr);
        step.enqueue = [this, id, program = std::move(program), launch = std::move(launch),
                        windows = std::move(windows)](const cl::CommandQueue& queue, Events* events) {
            if (abandoned(id))
                return;
            if (!program)
                throw DeviceError("the program is not built");
            enqueueLaunch(_driver, queue, *program, launch, windows, events);
        };
        push(std::move(step));
    }

    void start(InstructionId id, HostTurn /*turn*/) { note({id, 0, "only the client can run this instruction"}); }

    bool abandoned(InstructionId id) {
        const std::lock_guard lock(_mutex);
        return _stopping || _abandoned.contains(id);
    }

    const Setup _setup;
    const Driver _driver;
    const bool _shared; // its windows lie in the host's memory
    Staging _staging;

    std::mutex _mutex; // guards the members down to the threads
    std::condition_variable _reported;
    Gate _gate;
    std::map<ProgramId, std::shared_ptr<BuiltProgram>> _programs;
    std::map<WindowId, WindowPointer> _windows;
    std::set<InstructionId> _abandoned;
    std::vector<Completion> _ended; // and not yet reported
    bool _independent = false;      // of the instruction that is starting
    bool _reporting = false;
    bool _stopping = false;

    Transfers _transfers;
    ComputeQueue _compute;
    TaskPool _builder{1};
    TaskPool _chores{1};
    TaskPool _copiers{system::copyThreads()};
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

void Executor::submit(std::vector<Instruction> instructions, const std::vector<InstructionId>& abandoned) {
    _state->submit(std::move(instructions), abandoned);
}

} // namespace jcl::executor
