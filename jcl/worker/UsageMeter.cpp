#include <jcl/worker/UsageMeter.h>

#include <utility>

namespace jcl::worker {

void UsageMeter::queued(const protocol::Instruction& instruction) {
    using namespace protocol; // NOLINT(google-build-using-namespace): all here is about instructions
    const auto note = [&]<class One>(const One& one) {
        if constexpr (std::is_same_v<One, Launch>) {
            _loadTable.count({.launches = 1});
            const std::pair kernel(one.program, one.kernel);
            const auto names =
                std::exchange(_lastKernel, kernel) != kernel ? _kernels.find(one.program) : _kernels.end();
            if (names != _kernels.end() && one.kernel < names->second.size())
                _loadTable.showKernel(names->second[one.kernel]);
        } else if constexpr (std::is_same_v<One, Upload> || std::is_same_v<One, Receive>) {
            _transfers[instruction.id].bytesIn = one.bytes.size();
        } else if constexpr (std::is_same_v<One, Download> || std::is_same_v<One, Send>) {
            _transfers[instruction.id].bytesOut = one.bytes.size();
        } else if constexpr (std::is_same_v<One, Allocate>) {
            _memoryBytes += one.used() - std::exchange(_windows[one.window], one.used());
            _loadTable.showMemory(_memoryBytes);
        } else if constexpr (std::is_same_v<One, Release>) {
            if (const auto window = _windows.extract(one.window))
                _loadTable.showMemory(_memoryBytes -= window.mapped());
        } else if constexpr (std::is_same_v<One, Build>) {
            _builds[instruction.id] = one.source->id;
        } else if constexpr (std::is_same_v<One, Forget>) {
            _kernels.erase(one.program);
        }
    };
    std::visit(note, instruction.operation);
}

void UsageMeter::ended(const protocol::Completion& completion) {
    if (const auto transfer = _transfers.extract(completion.id); transfer && completion.error.empty())
        _loadTable.count(transfer.mapped());
    if (const auto build = _builds.extract(completion.id); build && completion.error.empty()) {
        std::vector<std::string>& names = _kernels[build.mapped()] = {};
        std::ranges::transform(completion.signatures, std::back_inserter(names), &protocol::Signature::name);
    }
}

} // namespace jcl::worker
