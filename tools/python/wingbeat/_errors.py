"""The library's statuses as exceptions."""


class Error(RuntimeError):
    """Any failure that the library reports. The message names the cause and the cure."""


class BadRequestError(Error, ValueError):
    """The problem, the mapping or an argument is wrong. Nothing was enqueued."""


class UnavailableError(Error):
    """A driver, GPU, compiler or cache is missing, too old or unusable."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or the device."""


class CompilationError(Error):
    """A compiler rejected a kernel."""


class DeviceError(Error):
    """The driver reported an error, or the emulator caught a kernel misbehaving."""


_BY_STATUS = {1: BadRequestError, 2: UnavailableError, 3: OutOfMemoryError, 4: CompilationError, 5: DeviceError}


def from_status(status: int, message: bytes) -> Error:
    return _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
