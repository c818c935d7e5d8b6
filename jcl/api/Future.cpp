#include <jcl/api/Access.h>
#include <jcl/api/DeviceList.h>
#include <jcl/api/Failures.h>
#include <jcl/api/Reports.h>
#include <jcl/engine/replica/ReplicaEngine.h>

namespace jcl {

using detail::Access;
using Stage = engine::Receipt::Stage;

Report detail::makeReport(double seconds, const std::vector<Device>& devices, const std::vector<plan::Tally>& tallies,
                          const plan::Recovery& recovery, const source::LineMap& lines,
                          const plan::Placement& placement) {
    std::vector<DeviceReport> reports;
    reports.reserve(tallies.size());
    for (std::size_t i = 0; i < tallies.size(); ++i) {
        plan::Tally tally = tallies.at(i);
        if (tally.leftOut.find('\n') != std::string::npos) // it has a log
            tally.leftOut = lines.translate(tally.leftOut);
        reports.push_back(Access::make<DeviceReport>({devices[i], std::move(tally)}));
    }
    return Access::make<Report>({seconds, std::move(reports), recovery, placement});
}

Report Future::get() const {
    wait();
    static const source::LineMap none;
    const source::LineMap& lines = _state->lines ? *_state->lines : none;
    const auto devices = _state->devices->current();
    std::vector<plan::Tally> tallies(_state->receipts.empty() ? devices->size() : 0);
    plan::Recovery recovery;
    double seconds = 0;
    for (const auto& receipt : _state->receipts) {
        detail::throwIf(receipt->outcome.failure, lines);
        seconds = std::max(seconds, receipt->submittedAt - _state->receipts.front()->submittedAt + receipt->seconds);
        recovery = receipt->recovery.rollbacks >= recovery.rollbacks ? receipt->recovery : recovery;
        tallies.resize(std::max(tallies.size(), receipt->outcome.tallies.size()));
        for (std::size_t i = 0; i < receipt->outcome.tallies.size(); ++i) {
            tallies[i].add(receipt->outcome.tallies[i]);
            if (_state->receipts.size() > 1) // a device that one part of a collective does not use is not left out
                tallies[i].leftOut.clear();
        }
    }
    return detail::makeReport(seconds, *devices, tallies, recovery, lines,
                              _state->receipts.size() == 1 ? _state->receipts.front()->outcome.placement
                                                           : plan::Placement());
}

void Future::wait() const {
    std::ignore = wait(std::chrono::duration<double>::max());
}

bool Future::wait(std::chrono::duration<double> limit) const {
    const State& state = Access::state(*this);
    const auto ended = [](const auto& receipt) { return receipt->reached(Stage::Ended); };
    if (std::ranges::all_of(state.receipts, ended))
        return true;
    if (const auto engine = state.engine.lock()) {
        if (auto* replica = engine::ReplicaEngine::of(engine.get()))
            return replica->conferUntil([&] { return std::ranges::all_of(state.receipts, ended); }, limit.count());
        engine->hurry();
    }
    const auto start = std::chrono::steady_clock::now();
    return std::ranges::all_of(state.receipts, [&](const auto& receipt) {
        return receipt->await(Stage::Ended, limit - (std::chrono::steady_clock::now() - start));
    });
}

double Future::progress() const {
    const State& state = Access::state(*this);
    const auto engine = state.engine.lock();
    double sum = 0;
    for (const auto& receipt : state.receipts) {
        if (receipt->reached(Stage::Ended))
            sum += receipt->outcome.progress;
        else if (engine)
            sum += engine->progress(*receipt);
    }
    return state.receipts.empty() ? 1 : sum / static_cast<double>(state.receipts.size());
}

void Future::cancel() const {
    if (const auto engine = Access::state(*this).engine.lock()) {
        for (const auto& receipt : _state->receipts)
            engine->cancel(*receipt);
    }
}

} // namespace jcl
