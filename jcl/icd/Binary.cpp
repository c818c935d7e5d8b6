#include <jcl/icd/Binary.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::icd {
namespace {

using protocol::ProgramSource;

constexpr std::string_view binaryMagic = "jcl-program-2\n";

/// Format 1, whose texts have their includes in place.
struct FirstBinary {
    struct Unit {
        std::string text;
        std::string options;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & text & options; }
    };

    ProgramSource::Form form = ProgramSource::Form::Built;
    Unit own; // if there are units, it holds only the linker's options
    std::vector<Unit> units;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(form, ProgramSource::Form::Linked);
        archive & own & units;
    }

    [[nodiscard]] Binary upgraded() const {
        Binary binary{form, {}, units.empty() ? "" : own.options};
        for (const Unit& unit : units.empty() ? std::span(&own, 1) : std::span(units))
            binary.units.push_back({"<source>", unit.text, unit.options});
        return binary;
    }
};

} // namespace

std::shared_ptr<const Binary> Binary::from(std::string_view bytes) {
    if (bytes.size() > 2 * ProgramSource::maxBytes)
        return nullptr;
    std::optional<Binary> binary = protocol::unsealedValue<Binary>(binaryMagic, bytes);
    if (const auto first = protocol::unsealedValue<FirstBinary>("jcl-program-1\n", bytes))
        binary = first->upgraded();
    if (!binary || binary->form == ProgramSource::Form::Splittable || binary->units.empty() || binary->isTooLong())
        return nullptr;
    return std::make_shared<const Binary>(std::move(*binary));
}

std::string Binary::bytes() const {
    return protocol::sealedValue(binaryMagic, *this);
}

bool Binary::isTooLong() const {
    std::size_t all = 0;
    for (const source::SourceFiles& unit : units)
        all += unit.bytes();
    return all > ProgramSource::maxBytes;
}

} // namespace jcl::icd
