#pragma once

#include <jcl/Export.h>

#include <cstddef>
#include <stdexcept>
#include <string>

namespace jcl {

/// The base of everything that JCL throws. The message names the cause and, where there is one, the device and host.
class JCL_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A setting or the key file is wrong.
class JCL_API SettingsError : public Error {
public:
    using Error::Error;
};

/// A file or an archive is missing, damaged or cannot be written.
class JCL_API FileError : public Error {
public:
    using Error::Error;
};

/// No device could build a program. The message carries the compiler's log.
class JCL_API BuildError : public Error {
public:
    using Error::Error;
};

/// A call, or a job's range, arguments or declarations, are invalid. Nothing ran and nothing changed.
class JCL_API ArgumentError : public Error {
public:
    using Error::Error;
};

/// A worker cannot be reached, refuses the key, speaks another protocol version or was lost.
class JCL_API ConnectionError : public Error {
public:
    using Error::Error;
};

/// There is no device, no device can run the job, or a device failed while running it.
class JCL_API DeviceError : public Error {
public:
    using Error::Error;
};

/// `Job::check` found that a job gives another result when it is split.
class JCL_API CheckError : public Error {
public:
    /// The first difference is at `element` of the buffer of `argument`.
    CheckError(const std::string& message, std::size_t argument, std::size_t element)
        : Error(message), _argument(argument), _element(element) {}

    /// The first argument whose buffer differs, counting from 0.
    [[nodiscard]] std::size_t argument() const { return _argument; }

    /// The first element that differs in that buffer.
    [[nodiscard]] std::size_t element() const { return _element; }

private:
    std::size_t _argument;
    std::size_t _element;
};

/// The job was cancelled.
class JCL_API CancelledError : public Error {
public:
    using Error::Error;
};

/// The data was written by a failed or cancelled job, or was lost with its device.
class JCL_API SpoiledError : public Error {
public:
    using Error::Error;
};

} // namespace jcl
