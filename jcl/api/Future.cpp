#include <jcl/api/Access.h>
#include <jcl/api/Failures.h>
#include <jcl/api/Reports.h>
#include <jcl/engine/Engine.h>

namespace jcl {

using detail::Access;
using Stage = engine::Receipt::Stage;

Report detail::makeReport(double seconds, const std::vector<Device>& devices, const std::vector<plan::Tally>& tallies,
                          const source::LineMap& lines) {
    std::vector<DeviceReport> reports;
    reports.reserve(devices.size());
    for (std::size_t i = 0; i < devices.size(); ++i) {
        const plan::Tally& tally = tallies.at(i);
        const bool hasLog = tally.leftOut.find('\n') != std::string::npos;
        reports.push_back(
            Access::make<DeviceReport>({devices[i], tally.items, tally.chunks, tally.busySeconds, tally.bytesIn,
                                        tally.bytesOut, hasLog ? lines.translate(tally.leftOut) : tally.leftOut}));
    }
    return Access::make<Report>({seconds, std::move(reports)});
}

Report Future::get() const {
    wait();
    const source::LineMap& lines = Access::state(_state->program).lines;
    const engine::Receipt& receipt = *_state->receipt;
    detail::throwIf(receipt.outcome.failure, lines);
    return detail::makeReport(receipt.seconds, *_state->devices, receipt.outcome.tallies, lines);
}

void Future::wait() const {
    std::ignore = wait(std::chrono::duration<double>::max());
}

bool Future::wait(std::chrono::duration<double> limit) const {
    const State& state = Access::state(*this);
    if (state.receipt->reached(Stage::Ended))
        return true;
    if (const auto engine = state.engine.lock())
        engine->hurry();
    return state.receipt->await(Stage::Ended, limit);
}

double Future::progress() const {
    const State& state = Access::state(*this);
    if (const auto engine = state.engine.lock())
        return engine->progress(*state.receipt);
    return state.receipt->reached(Stage::Ended) ? state.receipt->outcome.progress : 0;
}

void Future::cancel() const {
    if (const auto engine = Access::state(*this).engine.lock())
        engine->cancel(*_state->receipt);
}

} // namespace jcl
