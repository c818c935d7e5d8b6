#include <jcl/access/Analysis.h>

namespace jcl::access {

Analysis::Analysis(Summary summary, source::LineMap lines) : _summary(std::move(summary)), _lines(std::move(lines)) {
    for (const KernelSummary& kernel : _summary.kernels) {
        Entry entry{&kernel};
        for (const Node& node : kernel.nodes) {
            if (node.op == Op::Argument && std::ranges::count(entry.scalars, node.value >> 32) == 0)
                entry.scalars.push_back(node.value >> 32);
            entry.observesGroup = entry.observesGroup || node.op == Op::LocalId || node.op == Op::GroupId ||
                                  node.op == Op::LocalSize || node.op == Op::Groups;
        }
        _kernels.emplace(kernel.name, std::move(entry));
    }
}

std::string Analysis::doubtOf(const std::string& kernel) const {
    const auto found = _kernels.find(kernel);
    const Doubt& doubt = found == _kernels.end() ? _summary.doubt : found->second.summary->doubt;
    if (doubt.reason.empty())
        return found == _kernels.end() ? "jclc does not find the kernel" : "";
    return doubt.line == 0 ? doubt.reason : _lines.placeOf(doubt.line) + " " + doubt.reason;
}

bool Analysis::observesGroup(const std::string& kernel) const {
    const auto found = _kernels.find(kernel);
    return found != _kernels.end() && found->second.observesGroup;
}

std::shared_ptr<const Inference> Analysis::infer(const std::string& kernel, const protocol::KernelCall& call,
                                                 bool thrifty) const {
    constexpr std::size_t mostKept = 1024;
    constexpr std::uint64_t many = 64;
    const auto found = _kernels.find(kernel);
    if (found == _kernels.end() || call.range.items() == 0)
        return nullptr;
    const Entry& entry = found->second;
    const std::size_t added = call.reducing.generated() ? protocol::Reducing::addedParameters : 0;
    if (!entry.summary->doubt.reason.empty() || entry.summary->parameters.size() + added != call.arguments.size())
        return nullptr;
    std::string key = Inference::keyOf(call, entry.scalars);
    const std::lock_guard lock(_mutex);
    if (const auto known = entry.inferences.find(key); known != entry.inferences.end())
        return known->second;
    if (thrifty && entry.made >= many)
        return nullptr;
    if (entry.inferences.size() == mostKept)
        entry.inferences.clear();
    ++entry.made;
    return entry.inferences[std::move(key)] = std::make_shared<Inference>(*entry.summary, _lines, call);
}

} // namespace jcl::access
