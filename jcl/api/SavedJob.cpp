// A job as one file: the fields of its archive, sealed.

#include <jcl/api/SavedJob.h>

#include <jcl/api/Internals.h>

#include <algorithm>

namespace jcl {
namespace {

class JobWriter final : public detail::Archive {
public:
    explicit JobWriter(const std::string& path) : file(path, detail::savedJobFormat) {}

    [[nodiscard]] bool loading() const override { return false; }
    void number(const char* /*name*/, std::uint64_t& value) override { file.number(value); }
    void bytes(const char* /*name*/, void* data, std::size_t size) override {
        file.bytes({static_cast<const std::byte*>(data), size});
    }
    std::shared_ptr<void>& memory() override { return _memory; }

    data::SealedWriter file;

private:
    std::shared_ptr<void> _memory;
};

class JobReader final : public detail::Archive {
public:
    explicit JobReader(const std::string& path) : file(path, detail::savedJobFormat) {}

    [[nodiscard]] bool loading() const override { return true; }
    void number(const char* /*name*/, std::uint64_t& value) override { value = file.number(); }
    void bytes(const char* /*name*/, void* data, std::size_t size) override {
        std::ranges::copy(file.bytes(size), static_cast<std::byte*>(data));
    }
    std::shared_ptr<void>& memory() override { return _memory; }

    data::SealedReader file;

private:
    std::shared_ptr<void> _memory;
};

} // namespace

std::uint64_t detail::bytesLeftIn(const Archive& archive) {
    const auto* reader = dynamic_cast<const JobReader*>(&archive);
    return reader != nullptr ? reader->file.bytesLeft() : UINT64_MAX;
}

void Job::save(const std::string& path) const {
    JobWriter writer(path);
    Job(*this).transfer(writer);
    writer.file.commit();
}

Job Job::load(const std::string& path) {
    JobReader reader(path);
    Job job;
    try {
        job.transfer(reader);
    } catch (const Error& error) {
        const std::string cause = error.what();
        throw FileError(cause.starts_with(path + ": ") ? cause : path + ": " + cause);
    }
    reader.file.finish();
    return job;
}

} // namespace jcl
