#include <jcl/api/BufferState.h>
#include <jcl/api/Internals.h>
#include <jcl/api/SavedJob.h>

#include <fmt/core.h>
#include <xxhash.h>

#include <bit>
#include <map>

// How programs, kernels, buffers and jobs lie in an archive. Each handle begins with the format's version; a later
// JCL goes on reading every released one. tests/api/fixtures has an archive of each version.

namespace jcl {

using detail::Internals;

namespace {

constexpr std::uint64_t oldestArchiveVersion = 3;
constexpr std::uint64_t archiveVersion = 4; // differs from 3 only in how it stores a program's files

constexpr std::uint64_t emptyHandle = UINT64_MAX;

/// The objects that an archive holds so far, numbered in order.
template <class Handle> struct Registry {
    struct Saved {
        std::uint64_t id;
        std::uint64_t edition;
    };
    std::map<std::weak_ptr<const void>, Saved, std::owner_less<>> saved;
    std::vector<Handle> loaded;
    std::uint64_t count = 0;
};

/// Differs when the contents do.
std::uint64_t editionOf(const AnyBuffer& buffer) {
    Internals::BufferState& state = Internals::state(buffer);
    std::uint64_t edition = state.changes;
    if (state.isLent()) // its owner changes it unseen
        state.hostAccess(0, state.bytes, protocol::HostAccess::Kind::Read,
                         [&](const std::byte* memory) { edition = XXH3_64bits(memory, state.bytes); });
    return edition;
}

std::uint64_t editionOf(const Program& /*program*/) {
    return 0;
}

/// Saves or loads the same fields with the same calls. What it loads is checked.
class Fields {
public:
    explicit Fields(detail::Archive& archive) : loading(archive.loading()), _archive(archive) {
        _archive.number("jcl_format", version);
        if (version < oldestArchiveVersion || version > archiveVersion)
            throw FileError(fmt::format("the archive has format {}, and this JCL reads {} to {}: it is damaged or {}",
                                        version, oldestArchiveVersion, archiveVersion,
                                        version > archiveVersion ? "newer" : "older than JCL 0.1.0"));
    }

    template <class T> void number(const char* name, T& value, T most) {
        auto wide = static_cast<std::uint64_t>(value);
        _archive.number(name, wide);
        require(wide <= static_cast<std::uint64_t>(most), name);
        value = static_cast<T>(wide);
    }

    template <class T> void bits(const char* name, T& value) {
        auto wide = std::bit_cast<std::uint64_t>(value);
        _archive.number(name, wide);
        value = std::bit_cast<T>(wide);
    }

    [[nodiscard]] std::uint64_t bytesLeft() const { return detail::bytesLeftIn(_archive); }

    void bytes(void* data, std::size_t size) {
        if (size > 0)
            _archive.bytes("bytes", data, size);
    }

    void text(std::string& text) {
        std::size_t size = text.size();
        number("length", size, std::min<std::size_t>(protocol::ProgramSource::maxBytes, bytesLeft()));
        text.resize(size);
        bytes(text.data(), size);
    }

    template <class T, class Each> void list(std::vector<T>& values, std::size_t most, Each each) {
        std::size_t count = values.size();
        number("count", count, most);
        for (std::size_t i = 0; i < count; ++i)
            each(loading ? values.emplace_back() : values[i]);
    }

    void type(ElementType& type) {
        number("scalar", type.scalar, Scalar::Double);
        number("size", type.size, std::size_t{1} << 32);
        require(type.size > 0, "size");
    }

    /// Transfers the handle's number, and calls `contents` unless the archive holds it as it is now.
    template <class Handle, class Contents> void shared(Handle& handle, Contents contents) {
        using Both = std::tuple<Registry<Program>, Registry<AnyBuffer>>;
        if (!_archive.memory())
            _archive.memory() = std::make_shared<Both>();
        auto& registry = std::get<Registry<Handle>>(*std::static_pointer_cast<Both>(_archive.memory()));
        std::uint64_t id = emptyHandle;
        if (!loading && Internals::pointer(handle)) {
            const typename Registry<Handle>::Saved now{registry.count, editionOf(handle)};
            auto& saved = registry.saved.try_emplace(Internals::pointer(handle), now).first->second;
            saved = saved.edition == now.edition ? saved : now;
            id = saved.id;
        }
        bits("id", id);
        require(id <= registry.count || id == emptyHandle, "id");
        if (id == registry.count) {
            contents();
            ++registry.count;
            if (loading)
                registry.loaded.push_back(handle);
        } else if (loading) {
            handle = id == emptyHandle ? Handle() : registry.loaded[id];
        }
    }

    static void require(bool sound, const char* name) {
        if (!sound)
            throw FileError(fmt::format("the archive is damaged: its field '{}' is out of range", name));
    }

    const bool loading;
    std::uint64_t version = archiveVersion;

private:
    detail::Archive& _archive;
};

/// Runs `transfer(Fields&)`, and turns Boost's exceptions into JCL's.
template <class Transfer> void withFields(detail::Archive& archive, Transfer transfer) {
    try {
        Fields fields(archive);
        transfer(fields);
    } catch (const Error&) {
        throw;
    } catch (const std::exception& error) {
        throw FileError(fmt::format("the archive {}: {}",
                                    archive.loading() ? "is damaged or ends too early" : "cannot be written",
                                    error.what()));
    }
}

void transferPattern(Fields& fields, protocol::AccessPattern& pattern) {
    if (pattern.kind == protocol::AccessPattern::Kind::Ranges)
        throw ArgumentError("a job with a ranges pattern cannot be archived, since the pattern is a function");
    fields.number("pattern", pattern.kind, protocol::AccessPattern::Kind::PerGroup);
    fields.bits("stride", pattern.stride);
    fields.bits("shift", pattern.shift);
    fields.bits("before", pattern.haloBefore);
    fields.bits("after", pattern.haloAfter);
    constexpr unsigned clips = 1;
    constexpr unsigned wraps = 2;
    constexpr unsigned hasPlanes = 4;
    unsigned flags =
        (pattern.clip ? clips : 0) | (pattern.wrap ? wraps : 0) | (pattern.planeStride != 0 ? hasPlanes : 0);
    fields.number("flags", flags, clips | wraps | hasPlanes);
    pattern.clip = (flags & clips) != 0;
    pattern.wrap = (flags & wraps) != 0;
    if ((flags & hasPlanes) != 0) {
        fields.number("planes", pattern.planes, std::uint64_t{Internals::PatternState::mostPlanes});
        fields.bits("plane_stride", pattern.planeStride);
        Fields::require(pattern.planes > 0 && pattern.planeStride > 0, "planes");
    }
}

void transferArgument(Fields& fields, detail::Archive& archive, std::optional<Argument>& argument) {
    using Kind = Internals::ArgumentState::Kind;
    bool present = argument.has_value();
    fields.number("present", present, true);
    if (!present)
        return;
    Internals::ArgumentState state = argument ? Internals::state(*argument) : Internals::ArgumentState{Kind::Value};
    constexpr unsigned accumulated = static_cast<unsigned>(Kind::Object) + 1;
    unsigned kind = state.accumulates ? accumulated : static_cast<unsigned>(state.kind);
    fields.number("kind", kind, accumulated);
    state.accumulates = kind == accumulated;
    state.kind = state.accumulates ? Kind::Object : static_cast<Kind>(kind);
    if (state.kind == Kind::Object) {
        Internals::transfer(state.buffer, archive);
        fields.number("operator", state.op, Operator::ArgMax);
        fields.text(state.function);
        fields.text(state.value);
        Fields::require(state.function.empty() == state.value.empty(), "length");
        Fields::require(!state.accumulates || state.op < Operator::ArgMin, "operator");
    } else if (state.isBuffer()) {
        Internals::transfer(state.buffer, archive);
        fields.number("mode", state.mode, protocol::AccessMode::Overwrite);
        transferPattern(fields, state.pattern);
    } else if (state.kind == Kind::Local) {
        fields.bits("local", state.localBytes);
        Fields::require(state.localBytes > 0, "local");
    } else {
        fields.type(state.type);
        fields.text(state.value);
        Fields::require(state.kind == Kind::Literal || state.value.size() == state.type.size, "length");
    }
    Fields::require(!state.isBuffer() || state.buffer != AnyBuffer(), "id");
    if (fields.loading)
        argument = Internals::make<Argument>(std::move(state));
}

/// In version 3 the text has its includes in place, and a list tells where its lines came from.
void placeLines(Fields& fields, source::SourceFiles& sources) {
    source::LineMap lines;
    fields.list(lines.runs, SIZE_MAX, [&](source::LineMap::Run& run) {
        fields.bits("line", run.line);
        fields.text(run.file);
        fields.bits("file_line", run.fileLine);
    });
    sources = source::withLines(sources.name, sources.text, sources.options, lines);
}

void transferFiles(Fields& fields, source::SourceFiles& sources) {
    fields.text(sources.folder);
    fields.list(sources.searchPath, SIZE_MAX, [&](std::string& folder) { fields.text(folder); });
    std::vector<std::pair<std::string, std::string>> files(sources.files.begin(), sources.files.end());
    fields.list(files, SIZE_MAX, [&](auto& file) {
        fields.text(file.first);
        fields.text(file.second);
    });
    sources.files = {files.begin(), files.end()};
}

} // namespace

void Program::transfer(detail::Archive& archive) {
    withFields(archive, [this](Fields& fields) {
        fields.shared(*this, [&] {
            source::SourceFiles sources = fields.loading ? source::SourceFiles() : _state->sources;
            for (std::string* text : {&sources.name, &sources.text, &sources.options})
                fields.text(*text);
            if (fields.version < 4)
                placeLines(fields, sources);
            else
                transferFiles(fields, sources);
            if (fields.loading)
                *this = detail::makeProgram(std::move(sources));
        });
    });
}

void Kernel::transfer(detail::Archive& archive) {
    withFields(archive, [&](Fields& fields) {
        Kernel kernel = *this;
        Internals::transfer(kernel._program, archive);
        fields.text(kernel._name);
        if (fields.loading)
            *this = kernel;
    });
}

void AnyBuffer::transfer(detail::Archive& archive) {
    withFields(archive, [this](Fields& fields) {
        fields.shared(*this, [&] {
            ElementType type = fields.loading ? ElementType() : elementType();
            std::uint64_t count = size();
            fields.type(type);
            fields.number("count", count, std::min(std::uint64_t{1} << 46, fields.bytesLeft()) / type.size);
            const AnyBuffer buffer = fields.loading ? AnyBuffer(type, count) : *this;
            State& state = *buffer._state;
            using Purpose = protocol::HostAccess::Kind;
            state.hostAccess(0, state.bytes, fields.loading ? Purpose::Write : Purpose::Read,
                             [&](std::byte* memory) { fields.bytes(memory, state.bytes); });
            if (fields.loading)
                *this = buffer;
        });
    });
}

void Job::transfer(detail::Archive& archive) {
    withFields(archive, [&](Fields& fields) {
        const auto state =
            fields.loading ? std::make_shared<State>() : std::make_shared<State>(Internals::state(*this));
        Internals::transfer(state->kernel, archive);
        Fields::require(Internals::pointer(state->kernel.program()) != nullptr, "id");
        for (State::Extent* extent : {&state->range, &state->group, &state->offset})
            fields.list(*extent, 3, [&](std::uint64_t& size) { fields.bits("extent", size); });
        fields.list(state->arguments, State::mostArguments,
                    [&](std::optional<Argument>& argument) { transferArgument(fields, archive, argument); });
        protocol::Balancing& balancing = state->balancing;
        fields.number("policy", balancing.kind, protocol::Balancing::lastKind);
        fields.bits("chunk", balancing.chunkSteps);
        fields.list(balancing.speeds, SIZE_MAX, [&](double& speed) {
            fields.bits("speed", speed);
            Fields::require(speed >= 0 && speed <= std::numeric_limits<double>::max(), "speed");
        });
        fields.bits("gpu_chunks", balancing.gpuChunks);
        Fields::require(balancing.gpuChunks > 0, "gpu_chunks");
        fields.number("reduction", state->elementwise, true);
        fields.number("repeatable", state->repeatable, true);
        fields.bits("time_limit", state->limitSeconds);
        Fields::require(state->limitSeconds >= 0, "time_limit");
        if (fields.loading)
            _state = state;
    });
}

} // namespace jcl
