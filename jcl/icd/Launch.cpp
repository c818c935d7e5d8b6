// Enqueuing a kernel: a job for the queue's device alone, or for the members of the virtual one.

#include <jcl/icd/Enqueuing.h>
#include <jcl/icd/Kernel.h>
#include <jcl/icd/ProgramAnalysis.h>
#include <jcl/icd/Scheduler.h>
#include <jcl/icd/Session.h>

namespace jcl::icd {
namespace {

using protocol::NdRange;
using protocol::Parameter;
using std::size_t;

void checkGroup(const NdRange& range, const protocol::DeviceInfo& device, const protocol::Signature& signature) {
    require(signature.requiredGroup[0] == 0 || range.group == signature.requiredGroup, CL_INVALID_WORK_GROUP_SIZE);
    for (size_t d = 0; d < range.dimensions; ++d) {
        require(range.group[d] <= device.maxGroupExtent[d], CL_INVALID_WORK_ITEM_SIZE);
        require(range.group[d] != 0 && range.size[d] % range.group[d] == 0, CL_INVALID_WORK_GROUP_SIZE);
    }
    require(range.groupItems() <= signature.maxGroupSize, CL_INVALID_WORK_GROUP_SIZE);
}

NdRange rangeOf(cl_uint dimensions, const size_t* offset, const size_t* size, const size_t* group, const Device& device,
                const protocol::Signature& signature) {
    require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    NdRange range{.dimensions = dimensions};
    if (size != nullptr)
        std::copy_n(size, dimensions, range.size.begin());
    else
        range.size[0] = 0; // as OpenCL 2.1 began to allow
    if (offset != nullptr)
        std::copy_n(offset, dimensions, range.offset.begin());
    std::uint64_t items = 1;
    for (size_t d = 0; d < dimensions; ++d) {
        require(!__builtin_mul_overflow(items, range.size[d], &items), CL_INVALID_GLOBAL_WORK_SIZE);
        require(range.offset[d] <= SIZE_MAX - range.size[d], CL_INVALID_GLOBAL_OFFSET);
    }
    range.group = signature.requiredGroup;
    if (group != nullptr) {
        range.group = {1, 1, 1};
        std::copy_n(group, dimensions, range.group.begin());
    }
    if (items > 0 && (group != nullptr || range.hasGroup()))
        checkGroup(range, device.info(), signature);
    return range;
}

/// Only what the vendor's compiler enforces counts. `const` can be cast away, and programs write to buffers that they
/// made read-only, which vendors allow.
bool mayWrite(const Parameter& parameter) {
    if (parameter.space == Parameter::Space::Image)
        return protocol::unpacked<cl_uint>(answerIn(parameter.properties, CL_KERNEL_ARG_ACCESS_QUALIFIER)) !=
               CL_KERNEL_ARG_ACCESS_READ_ONLY;
    return parameter.space != Parameter::Space::Constant;
}

protocol::CallArgument callArgumentOf(const Enqueuing& call, const Parameter& parameter, Memory& memory) {
    std::ignore = memory.image ? call.image(&memory) : call.buffer(&memory);
    Storage& storage = *memory.storage;
    require(storage.size <= call.queue.device->info().maxAllocationBytes, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    storage.lastUser = call.queue.device->location();
    return {.value = memory.image ? packed(memory.image->shape) : "",
            .access = {storage.id(),
                       storage.size,
                       mayWrite(parameter) ? protocol::AccessMode::InOut : protocol::AccessMode::In,
                       {},
                       memory.parent ? memory.bytes : protocol::Interval()}};
}

/// `held` has the memory of each of the call's buffers, in order. Returns false if it would have to wait, and may not.
bool refine(protocol::KernelCall& call, ProgramAnalysis& analysis, const Device& device,
            const protocol::PooledVector<Ref<Memory>>& held, ProgramAnalysis::Circumstances circumstances) {
    const auto isSpread = [](const Ref<Memory>& memory) { return memory->storage->spread.load(); };
    const auto isSharedInput = [&](const Ref<Memory>& memory) {
        return (memory->flags & CL_MEM_READ_ONLY) != 0 && !memory->image &&
               ((device.isVirtual() && theEngine().hasSeveralMembers()) || memory->context->devices.size() > 1);
    };
    circumstances.onSpreadData = std::ranges::any_of(held, isSpread);
    circumstances.onSharedInput = std::ranges::any_of(held, isSharedInput);
    const ProgramAnalysis::Verdict verdict = analysis.refine(call, device, circumstances);
    if (verdict == ProgramAnalysis::Verdict::MustWait)
        return false;
    auto memory = held.begin();
    for (const protocol::CallArgument& argument : call.arguments) {
        if (argument.isBuffer() && argument.access.writes())
            (*memory)->storage->spread = verdict == ProgramAnalysis::Verdict::MaySplit;
        memory += argument.isBuffer() ? 1 : 0;
    }
    return true;
}

template <cl_command_type type>
void enqueueKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                   const size_t* size, const size_t* group, cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    const Kernel& kernel = Kernel::from(handle);
    const Device& device = *call.queue.device;
    require(kernel.program->context == call.queue.context, CL_INVALID_CONTEXT);
    const Kernel::Variant& variant = kernel.variantOn(device, CL_INVALID_PROGRAM_EXECUTABLE);
    const protocol::Signature& signature = *variant.signature;
    require(std::ranges::all_of(kernel.arguments, &Kernel::Argument::isSet), CL_INVALID_KERNEL_ARGS);

    auto job = protocol::makePooled<protocol::KernelCall>(
        protocol::KernelCall{variant.source,
                             variant.signature,
                             rangeOf(dimensions, offset, size, group, device, signature),
                             {},
                             device.isVirtual() ? variant.members : std::vector{device.id().value()},
                             {}});
    job->timed = call.queue.profiles();
    if (device.isVirtual()) {
        job->anyDevice = true;
        job->balancing.kind = Session::get().placement();
    }

    const std::uint64_t localBytes = kernel.localBytes();
    const std::uint64_t slack = localBytes == 0 ? protocol::Signature::localSlack : 0;
    require(localBytes + signature.localBytes <= device.info().localMemoryBytes + slack, CL_OUT_OF_RESOURCES);
    protocol::PooledVector<Ref<Memory>> held;
    job->arguments.reserve(kernel.arguments.size());
    for (const Kernel::Argument& argument : kernel.arguments) {
        if (argument.memory == nullptr) {
            job->arguments.push_back({argument.value, argument.localBytes});
            continue;
        }
        require(!argument.lifetime.expired(), CL_INVALID_KERNEL_ARGS);
        job->arguments.push_back(
            callArgumentOf(call, signature.parameters[job->arguments.size()], *held.emplace_back(argument.memory)));
    }

    if (job->range.items() == 0) {
        call.submit({type});
        return;
    }
    // Inference could save no transfer of attached buffers, and would make launches differ that can share a plan.
    const auto isAttached = [&](const Ref<Memory>& memory) { return memory->storage->attachedTo == &device; };
    const bool refines = held.empty() || !std::ranges::all_of(held, isAttached);
    // What has to wait does so on the scheduler's thread, and the launches behind it follow there.
    const bool mayDefer = device.isVirtual() && call.mayDefer();
    const bool isLate =
        refines && ((mayDefer && !Scheduler::get().isClear(call.queue)) ||
                    !refine(*job, *variant.analysis, device, held, {.mayWait = !mayDefer, .mayNarrowLater = mayDefer}));
    if (call.mayRepeat() && theRounds()->repeat(protocol::RunJob{{}, job}))
        return;
    call.narrow(*job);
    const bool timed = job->timed;
    const bool ordered = job->keepsOrder();
    auto start = [job = std::move(job), held = std::move(held), &device, isLate,
                  analysis =
                      isLate ? ProgramAnalysis::deferTo(variant.analysis) : variant.analysis](TaskHandles& handles) {
        if (isLate)
            refine(*job, *analysis, device, held, {.mayWait = true, .mayNarrowLater = true});
        handles.push_back(theEngine().run(protocol::RunJob{{}, job}));
        if (job->awaitsFootprints)
            analysis->narrowBehind(handles.back(), *job);
    };
    call.submit({.type = type, .start = std::move(start), .timed = timed, .ordered = ordered, .slow = isLate});
}

void enqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waitList, cl_event* event) {
    constexpr size_t one = 1;
    enqueueKernel<CL_COMMAND_TASK>(queue, kernel, 1, nullptr, &one, &one, count, waitList, event);
}

} // namespace

void addLaunchCalls(cl_icd_dispatch& table) {
    table.clEnqueueNDRangeKernel = entry<enqueueKernel<CL_COMMAND_NDRANGE_KERNEL>>;
    table.clEnqueueTask = entry<enqueueTask>;
}

} // namespace jcl::icd
