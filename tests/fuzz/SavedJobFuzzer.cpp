// Any bytes in a saved job are a jcl::FileError, or a job that can be saved and loaded again. `run` also fails an input
// that allocates much.

#include <jcl/Error.h>
#include <jcl/Job.h>
#include <jcl/api/SavedJob.h>
#include <tests/fuzz/SealedInput.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    const std::string path =
        jcl::test::writeSealed(jcl::detail::savedJobFormat, {reinterpret_cast<const char*>(bytes), size});
    jcl::Job job;
    try {
        job = jcl::Job::load(path);
    } catch (const jcl::FileError&) {
        return 0;
    }
    job.save(path);
    if (jcl::Job::load(path).kernel().program().fingerprint() != job.kernel().program().fingerprint())
        std::abort();
    return 0;
}
