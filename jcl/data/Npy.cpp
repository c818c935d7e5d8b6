#include <jcl/data/Npy.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace jcl::data {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char nativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreignOrder = nativeOrder == '<' ? '>' : '<';

/// As in NumPy. It also keeps a header within the 64 KiB that `npyHeader` can count.
constexpr std::size_t mostDimensions = 64;

struct TypeCode {
    std::string_view code;
    Scalar type;
    bool complex = false;
};

constexpr std::array<TypeCode, 14> typeCodes{{{"i1", Scalar::Int8},
                                              {"i2", Scalar::Int16},
                                              {"i4", Scalar::Int32},
                                              {"i8", Scalar::Int64},
                                              {"u1", Scalar::UInt8},
                                              {"u2", Scalar::UInt16},
                                              {"u4", Scalar::UInt32},
                                              {"u8", Scalar::UInt64},
                                              {"f2", Scalar::Half},
                                              {"f4", Scalar::Float},
                                              {"f8", Scalar::Double},
                                              {"b1", Scalar::UInt8},
                                              {"c8", Scalar::Float, true},
                                              {"c16", Scalar::Double, true}}};

struct Header {
    TypeCode type;
    bool swapped = false;
    bool fortranOrder = false;
    Shape shape;
    std::size_t dataOffset = 0;
};

/// The header is a Python dictionary. Returns its text from the value of `key` on.
std::string_view valueOf(const InputFile& file, std::string_view dictionary, std::string_view key) {
    const std::size_t at = dictionary.find(key);
    const std::size_t start = at == dictionary.npos ? at : dictionary.find_first_not_of("'\": ", at + key.size());
    if (start == dictionary.npos)
        file.fail(fmt::format("has a damaged header, with no '{}'", key));
    return dictionary.substr(start);
}

void parseType(const InputFile& file, std::string_view text, Header& header) {
    if (text.starts_with('['))
        file.fail("holds records; save each field as an array of its own");
    const std::string_view description = text.substr(0, text.find_first_of("'\""));
    const auto code = description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
    const auto* found = std::ranges::find(typeCodes, code, &TypeCode::code);
    if (found == typeCodes.end())
        file.fail(fmt::format("holds elements of type '{:.16}', which OpenCL lacks", description));
    header.type = *found;
    header.swapped = description.starts_with(foreignOrder);
}

Shape parseShape(const InputFile& file, std::string_view text) {
    if (!text.starts_with('('))
        file.fail("has a damaged header, with no shape");
    Shape shape;
    text.remove_prefix(1);
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(" ,L"), text.size())); // Python 2 wrote 3L
        if (text.starts_with(')'))
            return shape;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
        if (error != std::errc())
            file.fail("has a damaged header, with an impossible shape");
        text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    }
}

Header readHeader(const InputFile& file) {
    if (!magic.starts_with(file.text(0, std::min(file.size(), magic.size()))))
        file.fail("is not a .npy file");
    const unsigned version = static_cast<unsigned char>(file.text(magic.size(), 1)[0]);
    if (version < 1 || version > 3)
        file.fail(fmt::format("is of .npy version {}; JCL reads versions 1 to 3", version));

    const std::size_t lengthOffset = magic.size() + 2;
    const std::string lengthBytes = file.text(lengthOffset, version == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t i = 0; i < lengthBytes.size(); ++i)
        length |= std::size_t{static_cast<unsigned char>(lengthBytes[i])} << (8 * i);
    if (length > std::size_t{1} << 20)
        file.fail(fmt::format("has a damaged header, of {} bytes", length));

    const std::string dictionary = file.text(lengthOffset + lengthBytes.size(), length);
    Header header;
    parseType(file, valueOf(file, dictionary, "descr"), header);
    header.fortranOrder = valueOf(file, dictionary, "fortran_order").starts_with("True");
    header.shape = parseShape(file, valueOf(file, dictionary, "shape"));
    header.dataOffset = lengthOffset + lengthBytes.size() + length;
    return header;
}

/// Counts through every dimension but the last in Fortran order, and gives each row's index in C order.
class RowCounter {
public:
    explicit RowCounter(const Shape& shape)
        : _sizes(shape.begin(), shape.end() - 1), _strides(_sizes.size(), 1), _indices(_sizes.size(), 0) {
        for (std::size_t i = _sizes.size() - 1; i > 0; --i)
            _strides[i - 1] = _strides[i] * _sizes[i];
    }

    /// After the last row it starts again.
    std::size_t next() {
        const std::size_t current = _row;
        for (std::size_t i = 0; i < _sizes.size(); ++i) {
            _row += _strides[i];
            if (++_indices[i] < _sizes[i])
                break;
            _row -= _sizes[i] * _strides[i];
            _indices[i] = 0;
        }
        return current;
    }

private:
    Shape _sizes;
    Shape _strides;
    Shape _indices;
    std::size_t _row = 0;
};

/// The file holds the array column by column. It is transposed tile by tile, so that it is never in memory twice
/// and both the reads and the writes run through adjacent bytes.
void readTransposed(const InputFile& file, const Header& header, std::size_t size, std::span<std::byte> result) {
    constexpr std::size_t tileElements = std::size_t{1} << 18;
    const std::size_t columns = header.shape.back();
    const std::size_t rows = result.size() / size / columns;
    const std::size_t tileRows = std::min<std::size_t>(rows, 4100); // a power of two would share cache sets
    const std::size_t tileColumns = tileElements / tileRows;
    std::vector<std::byte> tile(tileElements * size);
    RowCounter counter(header.shape);

    for (std::size_t left = 0; left < columns; left += tileColumns) {
        const std::size_t width = std::min(tileColumns, columns - left);
        for (std::size_t top = 0; top < rows; top += tileRows) {
            const std::size_t height = std::min(tileRows, rows - top);
            const std::size_t columnsPerRead = height == rows ? width : 1;
            for (std::size_t x = 0; x < width; x += columnsPerRead)
                file.read(std::span(tile).subspan(x * height * size, columnsPerRead * height * size),
                          header.dataOffset + ((left + x) * rows + top) * size);
            for (std::size_t y = 0; y < height; ++y) {
                std::byte* row = &result[(counter.next() * columns + left) * size];
                for (std::size_t x = 0; x < width; ++x)
                    std::memcpy(row + x * size, &tile[(x * height + y) * size], size);
            }
        }
    }
}

NpyContents contentsOf(const InputFile& file, const Header& header) {
    Layout layout{header.type.type, header.shape};
    if (header.type.complex)
        layout.shape.push_back(2);
    if (layout.shape.size() > mostDimensions)
        file.fail(fmt::format("has {} dimensions; the most is {}", layout.shape.size(), mostDimensions));
    const std::size_t present = file.size() - header.dataOffset;
    if (present < layout.bytes())
        file.fail(
            fmt::format("is truncated: {} needs {} bytes, and it has {}", layout.text(), layout.bytes(), present));
    if (present >= layout.bytes() + magic.size() &&
        file.text(header.dataOffset + layout.bytes(), magic.size()) == magic)
        file.fail("holds several arrays; save each in a file of its own");
    const bool isTransposed = header.fortranOrder && header.shape.size() > 1;
    return {layout, header.dataOffset, !isTransposed && !header.swapped};
}

} // namespace

NpyContents describeNpy(const InputFile& file) {
    return contentsOf(file, readHeader(file));
}

bool beginsLikeNpy(const InputFile& file) {
    return file.size() >= magic.size() && file.text(0, magic.size()) == magic;
}

Array readNpy(const InputFile& file, bool mayMap) {
    const Header header = readHeader(file);
    const auto [layout, offset, isNative] = contentsOf(file, header);
    if (isNative)
        return file.array(layout, offset, mayMap);

    Array array(layout);
    const std::span<std::byte> bytes = array.bytes();
    const std::size_t size = typeSize(layout.type);
    if (header.fortranOrder && header.shape.size() > 1 && !bytes.empty())
        readTransposed(file, header, header.type.complex ? 2 * size : size, bytes);
    else
        file.read(bytes, header.dataOffset);
    if (header.swapped)
        for (std::size_t at = 0; at < bytes.size(); at += size)
            std::ranges::reverse(bytes.subspan(at, size));
    return array;
}

std::string npyHeader(const Layout& layout) {
    std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                         typeSize(layout.type) == 1 ? '|' : nativeOrder,
                                         std::ranges::find(typeCodes, layout.type, &TypeCode::type)->code,
                                         fmt::join(layout.shape, ", "), layout.shape.size() == 1 ? "," : "");
    constexpr std::size_t prefix = magic.size() + 4;
    constexpr std::size_t alignment = 64;
    dictionary.append(alignment - 1 - (prefix + dictionary.size()) % alignment, ' ').push_back('\n');
    const std::size_t length = dictionary.size();
    return std::string(magic) + '\1' + '\0' + static_cast<char>(length & 0xffU) + static_cast<char>(length >> 8U) +
           dictionary;
}

} // namespace jcl::data
