#pragma once

#include <jcl/plan/policy/JobView.h>
#include <jcl/plan/policy/RunTimes.h>
#include <jcl/protocol/Outcome.h>

namespace jcl::plan {

/// How long a job that has ended would have taken on one device, for the report. It scales what each part really
/// took, since a job's work may be uneven, or unlike that of the kernel's other jobs.
class AloneTime {
public:
    /// Updates `Clock::overhead`.
    AloneTime(const GridView& grid, const JobView& job, const Outcome& outcome, double& overhead);

    /// More than 0.
    [[nodiscard]] double on(DeviceId device) const;

private:
    [[nodiscard]] double linkSeconds(DeviceId device) const;

    const CostModel& _costs;
    const RunTimes _times;
    const bool _afterWait;
    std::vector<std::pair<DeviceId, double>> _parts; // with their seconds
    double _inputBytes = 0;
    double _otherSeconds = 0; // which any device would have taken
};

} // namespace jcl::plan
