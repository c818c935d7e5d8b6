#include "Input.h"

#include <jcl/cli/data/DataFile.h>
#include <jcl/cli/data/Types.h>

#include <algorithm>
#include <stdexcept>

namespace sample {

jcl::data::Array load(const std::string& path) {
    // Bare elements need a type, which nothing here could give.
    if (!jcl::data::describesItself(path))
        throw std::runtime_error(path + ": the name must end in .npy, .png, .jpg, .bmp or .tga");

    jcl::data::Array array = jcl::data::load(path);
    if (array.layout().type != jcl::Scalar::Half)
        return array;
    jcl::data::Array floats({jcl::Scalar::Float, array.layout().shape});
    std::ranges::transform(array.as<jcl::data::Half>(), floats.as<float>().begin(),
                           [](jcl::data::Half half) { return static_cast<float>(static_cast<double>(half)); });
    return floats;
}

void widen(const jcl::data::Array& array, std::size_t first, std::span<double> values) {
    jcl::data::withType(array.layout().type, [&]<class T>(T /*zero*/) {
        const std::span elements(reinterpret_cast<const T*>(array.bytes().data()) + first, values.size());
        std::ranges::transform(elements, values.begin(), [](T one) { return static_cast<double>(one); });
    });
}

} // namespace sample
