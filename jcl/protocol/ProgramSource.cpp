#include <jcl/protocol/ProgramSource.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::protocol {

std::size_t ProgramSource::textBytes() const {
    std::size_t bytes = 0;
    for (const Unit& unit : units) {
        for (const Reading& reading : unit.readings)
            bytes += reading.text.size();
    }
    return bytes;
}

ProgramId idOf(const ProgramSource& source) {
    return {checksumOf(wireOf(source))};
}

} // namespace jcl::protocol
