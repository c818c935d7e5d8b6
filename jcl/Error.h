#pragma once

#include <jcl/Export.h>

#include <stdexcept>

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

/// A call, or a job's range, arguments or declarations, make no sense. Nothing ran and nothing changed.
class JCL_API ArgumentError : public Error {
public:
    using Error::Error;
};

/// A worker cannot be reached, refuses the key, speaks another protocol version or was lost.
class JCL_API ConnectionError : public Error {
public:
    using Error::Error;
};

/// There is no device, none can run the job, or one failed while running it.
class JCL_API DeviceError : public Error {
public:
    using Error::Error;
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
