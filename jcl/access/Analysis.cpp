#include <jcl/access/Analysis.h>

namespace jcl::access {

Analysis::Analysis(std::vector<Summary> summaries, source::LineMap lines)
    : _summaries(std::move(summaries)), _lines(std::move(lines)) {
    for (const Summary& summary : _summaries) {
        if (!summary.whyUnknown.reason.empty()) {
            _whyUnknown = summary.whyUnknown;
            _kernels.clear();
            return;
        }
        for (const KernelSummary& kernel : summary.kernels)
            _kernels[kernel.name].add(kernel);
    }
}

void Analysis::Entry::add(const KernelSummary& kernel) {
    readings.push_back(&kernel);
    if (!kernel.whyUnknown.reason.empty())
        whyUnknown = kernel.whyUnknown;
    else if (!std::ranges::equal(kernel.parameters, readings.front()->parameters, {},
                                 &KernelSummary::Parameter::isBuffer, &KernelSummary::Parameter::isBuffer))
        whyUnknown = {0, "its parameters differ between devices"};
    for (const Node& node : kernel.nodes) {
        if (node.op == Op::Argument && std::ranges::count(scalars, node.value >> 32) == 0)
            scalars.push_back(node.value >> 32);
        observesGroup = observesGroup || node.op == Op::LocalId || node.op == Op::GroupId || node.op == Op::LocalSize ||
                        node.op == Op::Groups;
    }
}

std::string Analysis::whyUnknown(const std::string& kernel) const {
    const auto found = _kernels.find(kernel);
    const WhyUnknown& whyUnknown = found == _kernels.end() ? _whyUnknown : found->second.whyUnknown;
    if (whyUnknown.reason.empty())
        return found == _kernels.end() ? "jclc does not find the kernel" : "";
    return whyUnknown.line == 0 ? whyUnknown.reason : _lines.placeOf(whyUnknown.line) + " " + whyUnknown.reason;
}

bool Analysis::onlyReads(const std::string& kernel, std::size_t parameter) const {
    const auto found = _kernels.find(kernel);
    const auto writes = [&](const Access& access) {
        return access.parameter == parameter && access.kind != Access::Kind::Read;
    };
    return found != _kernels.end() && found->second.whyUnknown.reason.empty() &&
           std::ranges::all_of(found->second.readings, [&](const KernelSummary* reading) {
               return parameter < reading->parameters.size() && reading->parameters[parameter].isBuffer &&
                      std::ranges::none_of(reading->accesses, writes);
           });
}

std::string Analysis::resultUseOf(const std::string& kernel, std::size_t parameter) const {
    for (const Summary& summary : _summaries) {
        for (const ResultUse& use : summary.resultUses) {
            if (use.kernel == kernel && use.parameter == parameter)
                return _lines.placeOf(use.line);
        }
    }
    return {};
}

bool Analysis::observesGroup(const std::string& kernel) const {
    const auto found = _kernels.find(kernel);
    return found != _kernels.end() && found->second.observesGroup;
}

std::shared_ptr<const Inference> Analysis::infer(const std::string& kernel, const protocol::KernelCall& call,
                                                 std::uint64_t most, Deadline deadline) const {
    constexpr std::size_t mostKept = 1024;
    const auto found = _kernels.find(kernel);
    if (found == _kernels.end() || call.range.items() == 0)
        return nullptr;
    const Entry& entry = found->second;
    const std::size_t added = call.reducing.generated() ? protocol::Reducing::addedParameters : 0;
    if (!entry.whyUnknown.reason.empty() || entry.readings.front()->parameters.size() + added != call.arguments.size())
        return nullptr;
    std::string key = Inference::keyOf(call, entry.scalars);
    std::unique_lock lock(_mutex);
    if (const auto known = entry.inferences.find(key); known != entry.inferences.end())
        return known->second;
    if (entry.made >= most)
        return nullptr;
    if (entry.inferences.size() == mostKept)
        entry.inferences.clear();
    ++entry.made;
    lock.unlock(); // another thread's call should not wait for this one
    auto inference = std::make_shared<Inference>(entry.readings, _lines, call, deadline);
    lock.lock();
    return entry.inferences.try_emplace(std::move(key), std::move(inference)).first->second;
}

std::shared_ptr<const Inference> Analysis::cutAndInfer(const std::string& kernel, protocol::KernelCall& call,
                                                       std::uint64_t most, Deadline deadline) const {
    constexpr double clearlyBetter = 0.8; // so that kernels on the same data agree
    protocol::NdRange& range = call.range;
    const auto inferAlong = [&](std::uint64_t dimension) {
        range.cutAlong = dimension;
        return infer(kernel, call, most, deadline);
    };
    std::shared_ptr<const Inference> best;
    std::uint64_t bestCut = range.dimensions - 1;
    for (std::uint64_t d = range.dimensions; d-- > 0 && (!best || !best->isIdeal());) {
        const auto inference = range.size[d] > std::max<std::uint64_t>(range.group[d], 1) ? inferAlong(d) : nullptr;
        if (inference && (!best || inference->cost() < clearlyBetter * best->cost()))
            std::tie(best, bestCut) = std::pair(inference, d);
    }
    range.cutAlong = bestCut;
    return best ? best : inferAlong(bestCut);
}

std::shared_ptr<const protocol::Indirection> Analysis::indirectionOf(const std::string& kernel,
                                                                     const std::shared_ptr<const Inference>& inference,
                                                                     const Behind& behind) const {
    constexpr std::uint64_t fewInferences = 16;
    const std::lock_guard lock(_mutex);
    if (inference->indirectReads() == nullptr || _kernels.at(kernel).made > fewInferences)
        return nullptr;
    const IndirectReads& reads = *inference->indirectReads();
    const auto narrow = [self = shared_from_this(), inference, &reads](const auto& bounds) {
        return reads.narrow(bounds);
    };
    const auto tryNarrow = [narrow, behind, &reads](const protocol::Indirection::Bounds& bounds) {
        const auto tables = reads.tryNarrow(bounds);
        if (!tables)
            behind([narrow, bounds] { std::ignore = narrow(bounds); });
        return tables.value_or(protocol::Indirection::Tables());
    };
    return std::make_shared<protocol::Indirection>(behind ? protocol::Indirection{reads.sources(), tryNarrow}
                                                          : protocol::Indirection{reads.sources(), narrow});
}

} // namespace jcl::access
