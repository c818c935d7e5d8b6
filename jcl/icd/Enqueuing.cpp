#include <jcl/icd/Enqueuing.h>

#include <jcl/icd/HostSharing.h>
#include <jcl/icd/Memory.h>
#include <jcl/icd/Scheduler.h>
#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>

namespace jcl::icd {

Enqueuing::Enqueuing(cl_command_queue handle, cl_uint count, const cl_event* waitList, cl_event* event)
    : queue(Queue::from(handle)), _event(event) {
    for (cl_event earlier : listOf(waitList, count, CL_INVALID_EVENT_WAIT_LIST)) {
        awaited.push_back(&Event::from(earlier, CL_INVALID_EVENT_WAIT_LIST));
        require(awaited.back()->context == queue.context, CL_INVALID_CONTEXT);
    }
    queue.requireDevice();
}

Memory& Enqueuing::memory(cl_mem handle) const {
    Memory& memory = Memory::from(handle);
    require(memory.context == queue.context, CL_INVALID_CONTEXT);
    if (memory.isWatched())
        _watched.emplace_back(&memory);
    if (memory.storage->sharing && memory.storage->sharing->isOn())
        _shared.push_back({memory.storage, memory.bytes, memory.bytes});
    return memory;
}

Memory& Enqueuing::buffer(cl_mem handle) const {
    Memory& buffer = memory(handle);
    require(!buffer.image, CL_INVALID_MEM_OBJECT);
    require(suitsOrigin(*queue.device, buffer.bytes.begin), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    return buffer;
}

Memory& Enqueuing::image(cl_mem handle) const {
    Memory& image = memory(handle);
    require(image.image.has_value(), CL_INVALID_MEM_OBJECT);
    const cl_int obstacle = image.image->obstacleOn(*queue.device);
    require(obstacle == CL_SUCCESS, obstacle);
    return image;
}

void Enqueuing::narrow(const protocol::KernelCall& call) const {
    const protocol::Interval steps{0, call.range.steps()};
    for (SharedUse& use : _shared) {
        use.touched = use.written = {};
        for (const protocol::CallArgument& argument : call.arguments) {
            if (argument.access.buffer != use.storage->id())
                continue;
            use.touched = use.touched.united(plan::accessedBytes(argument.access, call.range, steps).flat());
            use.written = use.written.united(plan::writtenBytes(argument.access, call.range, steps).flat());
        }
    }
}

/// A read, write or map shows that the application moves the buffer's bytes itself, so such a command ends the sharing.
void Enqueuing::share(Command& command) const {
    command.start = [shared = std::move(_shared), start = std::move(command.start),
                     ends = !command.host.addresses.empty()](TaskHandles& handles) {
        for (const SharedUse& use : shared) {
            if (ends)
                use.storage->sharing->stop(handles);
            else
                use.storage->sharing->takeChanges(use.touched, handles);
        }
        if (start)
            start(handles);
        for (const SharedUse& use : shared)
            use.storage->sharing->noteUse(use.touched, use.written);
    };
}

bool Enqueuing::mayRepeat() const {
    return theRounds() != nullptr && _event == nullptr && awaited.empty() && _shared.empty() &&
           Scheduler::get().isClear(queue);
}

bool Enqueuing::mayDefer() const {
    return theRounds() == nullptr && _shared.empty();
}

Ref<Event> Enqueuing::submit(Command command, cl_bool blocking) const {
    if (!_watched.empty())
        command.watched = std::make_shared<std::vector<Ref<Memory>>>(std::move(_watched));
    if (!_shared.empty())
        share(command);
    Ref<Event> event(new Event(queue, std::move(command)));
    Scheduler::get().submit(event, awaited);
    if (blocking != CL_FALSE) {
        const cl_int status = Scheduler::get().await(*event);
        HostSharing::giveAllChanges();
        require(status == CL_COMPLETE, status);
    }
    if (_event != nullptr)
        *_event = event->handOut();
    return event;
}

} // namespace jcl::icd
