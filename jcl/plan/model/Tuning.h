#pragma once

namespace jcl::plan {

/// The constants of the adaptive policy. None changes a result. `jcl-benchmarks tuning-simulated` varies the main ones.
struct Tuning {
    // Choosing a strategy.
    double margin = 0.02;        ///< A smaller gain is not worth another device or partition: predictions err as much.
    double stake = 0.03;         ///< The fraction of the time so far that splits and probes may lose.
    double leastStake = 0.002;   ///< Seconds that they may lose from the start, so that cheap ones need not wait.
    double trustInHistory = 0.5; ///< The part of the last run's remaining rounds that counts as certain.
    double reviewSeconds = 0.1;  ///< Between two reviews of a loop that is not new.
    double reviewShare = 0.01;   ///< The most of the time that reviews may take, and the driver's work for them.
    double secondsPerPart = 20e-6;   ///< The client's own work for one more device.
    double secondsPerStage = 400e-6; ///< Of a merge or a reduction: launches and a transfer, each waking a thread.
    double slowFactor = 10; ///< A device this much slower than the best gains a job little, but can delay all of it.
    double streamingFactor = 2;      ///< Data that does not fit costs more than its bytes show.
    double shortestSplit = 100e-6;   ///< Seconds of a job or a round, below which no split is priced.
    double shortestProbed = 500e-6;  ///< Seconds of a job, below which no other device is timed for it.
    double shortestOverlap = 300e-6; ///< Seconds of a share, below which its edges do not repay a launch of their own.
    double clearGain = 1.5;          ///< A split that is so many times faster is not tried against one device.
    double trialSpacing = 4;         ///< The factor by which a loop's time grows between two such trials.
    double lifetime = 8;           ///< What spoke against a split is forgotten once the time has grown by this factor.
    double settlingSeconds = 1;    ///< Of a program's start, which builds and first transfers disturb.
    double promise = 0.1;          ///< A device that seems so much better is timed at any cost.
    double tellingSeconds = 0.002; ///< A shorter run shows mostly the cost of a launch.
    double aheadSeconds = 0.1; ///< Shares that were fixed longer before they run could not follow a change of speed.

    // What the driver spends on finding that a kernel can split, and on building it for that.
    double leastRounds = 1 << 22;   ///< Of its innermost loops, below which a launch does not repay a split.
    double roundsPerMergedByte = 4; ///< Likewise.
    double loopSlowness = 3;        ///< Of a round in a loop against a work-item with none, which compilers vectorize.
    double shortestFirstSplit = 0.05; ///< Seconds of a kernel's first launch, whose first chunks only find the speeds.
    double secondsToRecompile = 0.35; ///< More, if a CPU's driver would compile the kernel anew for those chunks.
    double secondsToPrepare = 0.005;  ///< That a launch may spend on its cached inference, and on its footprints.
    double clearSaving = 0.2; ///< The others' part of all the power, from which a first launch is made ready to split.

    // Checkpoints, which a strategy that leaves results on the devices has to pay for.
    double checkpointShare = 0.05;  ///< The most of the time that they take.
    double checkpointSeconds = 0.5; ///< The least work between two.

    // Dynamic scheduling.
    double shortestDynamic = 0.01; ///< Seconds of a job whose speeds are known.
    double shortestChunk = 0.001;  ///< Seconds, below which a chunk's overhead shows.
    double longestChunk = 0.25;    ///< Seconds, so that progress is seen and a cancel is prompt.
    double cautiousChunk = 0.02;   ///< Seconds, while a device that is still unknown may be far faster.
    double longChunk = 0.08;       ///< Seconds, above which a chunk must not keep such a device from its share.
    double chunkGrowth = 4;        ///< The most by which a chunk exceeds the last that ended.
    double dynamicMoving = 0.05;   ///< The most of a job's time that moving its data there and back may take.

    // Placing unsplit jobs.
    double briefSeconds = 0.001;   ///< A shorter job would lose more by waiting in the client than it gains.
    double patience = 32;          ///< After waiting so many times its own length, a job is passed by no later one.
    double nominalSeconds = 0.005; ///< Of a kernel that has run nowhere, on the most powerful device.
    double exploring = 0.02;       ///< The fraction of a kernel's time that may go into trying other devices.
    double knockOn = 4;            ///< Delaying another client's kernel also delays all that is queued behind it.
    double leadSeconds = 0.004;    ///< A device gets its next job so long before it runs dry, plus two round trips.
    double longestChain = 1;       ///< Seconds of dependent jobs that are sent ahead, so that those behind are seen.
    double leastElsewhere = 1;     ///< Seconds of running elsewhere before a device is tried again.
    double buildToCome = 0.05;     ///< Seconds that an unfinished build is assumed to need yet.
    double nuisance = 0.2;         ///< The fraction of a hidden transfer that counts, since it takes cores.

    /// Whether two transfers differ by no more than the timings of equal links do.
    [[nodiscard]] bool isAboutAsNear(double seconds, double nearest) const {
        return seconds <= (1.3 * nearest) + leastStake;
    }
};

} // namespace jcl::plan
