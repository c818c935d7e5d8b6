"""The library's errors. Where Python has an exception for the same case, they are of that kind too."""

import builtins
import concurrent.futures


class Error(Exception):
    """The base of all that JCL raises. The message names the cause and, where there is one, the device and host."""


class SettingsError(Error):
    """A setting or the key file is wrong."""


class FileError(Error, OSError):
    """A file or a pickle is missing, damaged or cannot be written."""


class BuildError(Error):
    """No device could build a program. The message carries the compiler's log."""


class ArgumentError(Error, ValueError):
    """A call, or a job's range, arguments or declarations, are invalid. Nothing ran and nothing changed."""


class ConnectionError(Error, builtins.ConnectionError):
    """A worker cannot be reached, refuses the key, speaks another protocol version or was lost."""


class DeviceError(Error):
    """There is no device, no device can run the job, or a device failed while running it."""


class CheckError(Error):
    """A job gives another result when it is split. The first difference is at `element` of `argument`."""

    def __init__(self, message: str, argument: int = 0, element: int = 0) -> None:
        super().__init__(message)
        self.argument = argument
        self.element = element


class CancelledError(Error, concurrent.futures.CancelledError):
    """The job was cancelled, or ran past its time limit."""


class SpoiledError(Error):
    """The data was written by a failed or cancelled job, or was lost with its device."""
