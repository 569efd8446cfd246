"""The package's exceptions. The native half raises these too."""


class LampionError(Exception):
    """A request that cannot be met. The message names the cause."""


class SceneError(LampionError, ValueError):
    """A scene, or a part of one, is invalid or unsupported."""


class SettingError(LampionError, ValueError):
    """A setting is out of range."""


class CaptureError(LampionError, ValueError):
    """A capture lacks what was asked for, or does not match another."""


class FileError(LampionError, OSError):
    """A picture file cannot be read, written, resumed or merged."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class DeviceError(LampionError, RuntimeError):
    """A device, the denoiser or a cluster is missing, too small, or has failed."""


class SceneWarning(UserWarning):
    """Something was approximated, left out or added, or samples were invalid."""
