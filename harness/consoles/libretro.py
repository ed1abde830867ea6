"""Implements just enough of the libretro interface, through ctypes, to drive one mGBA core."""

import _ctypes
import ctypes
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int16, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

SET_PIXEL_FORMAT = 10
GET_LOG_INTERFACE = 27
SET_MEMORY_MAPS = 36
RGB565 = 2
SAVE_RAM = 0
JOYPAD = 1

_Log = CFUNCTYPE(None, c_uint, c_char_p)


class _SystemInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("version", c_char_p),
        ("extensions", c_char_p),
        ("needs_path", c_bool),
        ("blocks_extract", c_bool),
    )


class _GameInfo(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("data", c_char_p), ("size", c_size_t), ("meta", c_char_p))


class _MemoryDescriptor(ctypes.Structure):
    _fields_ = (
        ("flags", c_uint64),
        ("pointer", c_void_p),
        ("offset", c_size_t),
        ("start", c_size_t),
        ("select", c_size_t),
        ("disconnect", c_size_t),
        ("length", c_size_t),
        ("space", c_char_p),
    )


class _MemoryMap(ctypes.Structure):
    _fields_ = (("descriptors", POINTER(_MemoryDescriptor)), ("count", c_uint))


class Core:
    """A private copy of a libretro core. A file that is not a core raises OSError or AttributeError."""

    def __init__(self, binary: bytes) -> None:
        self.binary = binary
        self.held: int | None = None  # a libretro button id
        self.memory: dict[int, int] = {}  # from a bus address to the host's
        self.frame: tuple[int, int] | None = None  # host address and pitch, good until the next `run`
        self.frames = 0  # counts on from whatever it is set to
        self._running = False  # stays true if the core never returns
        self._cleanup = ExitStack()
        self._callbacks: list[object] = []  # the core holds bare pointers to these
        self._log = _Log(lambda level, message: None)  # without a logger, the core prints
        try:
            self._library = _load_privately(binary, self._cleanup)
            info = _SystemInfo()
            self._library.retro_get_system_info(ctypes.byref(info))
        except (OSError, AttributeError):
            self.close()
            raise
        self.name: str = info.name.decode(errors="replace")
        self.version: str = info.version.decode(errors="replace")

    def load_game(self, rom: bytes) -> bool:
        """Start the core on a ROM, and return True if the core accepts it."""
        library = self._library
        self._connect("environment", self._environment, c_bool, c_uint, c_void_p)
        self._connect("video_refresh", self._video, None, c_void_p, c_uint, c_uint, c_size_t)
        self._connect("audio_sample", lambda left, right: None, None, c_int16, c_int16)
        self._connect("audio_sample_batch", lambda samples, count: count, c_size_t, c_void_p, c_size_t)
        self._connect("input_poll", lambda: None, None)
        self._connect("input_state", self._input, c_int16, c_uint, c_uint, c_uint, c_uint)
        for function in (library.retro_load_game, library.retro_serialize, library.retro_unserialize):
            function.restype = c_bool
        library.retro_serialize_size.restype = c_size_t
        library.retro_get_memory_data.restype = c_void_p
        library.retro_run.restype = None
        library.retro_init()
        self._cleanup.callback(library.retro_deinit)
        # With no path, the core cannot look for files beside the ROM.
        game = _GameInfo(None, rom, len(rom), None)
        if not library.retro_load_game(ctypes.byref(game)):
            return False
        self._cleanup.callback(library.retro_unload_game)
        return True

    def run(self, frames: int) -> None:
        """Advance by this many frames, with the button `held` down."""
        self._running = True
        for _ in range(frames):
            self._library.retro_run()
            self.frames += 1
        self._running = False

    def replace_import(self, name: str, callback: "_ctypes.CFuncPtr") -> bool:
        """Make this core call `callback` in place of a C library function, and return True if it could.

        This works only on Linux.
        """
        self._callbacks.append(callback)
        original = _address(getattr(ctypes.CDLL(None), name))
        for start, stop in _writable_parts(_address(self._library.retro_run)):
            words = (c_size_t * ((stop - start) // ctypes.sizeof(c_size_t))).from_address(start)
            if original in words:
                words[words[:].index(original)] = _address(callback)
                return True
        return False

    def save_ram(self) -> int:
        """Return the host address of the battery save."""
        return int(self._library.retro_get_memory_data(SAVE_RAM))

    def serialize(self) -> bytes:
        """Return the core's own saved state."""
        size = self._library.retro_serialize_size()
        buffer = ctypes.create_string_buffer(size)
        if not self._library.retro_serialize(buffer, c_size_t(size)):
            raise RuntimeError("The GBA core could not save its state.")
        return buffer.raw

    def unserialize(self, state: bytes) -> bool:
        """Load a state from `serialize`, and return True if the core accepts it."""
        self._running = True
        loaded = self._library.retro_unserialize(state, c_size_t(len(state)))
        self._running = False
        return bool(loaded)

    def close(self) -> None:
        """Unload the core, unless a thread is stuck inside it."""
        if self._running:  # unloading the code that a thread is in would crash the process
            return
        self._cleanup.close()
        # Later use is then an exception, and not a call into unmapped code.
        self.__dict__.pop("_library", None)
        self.memory.clear()

    def _connect(
        self, name: str, function: Callable[..., object], result: type | None, *arguments: type
    ) -> None:
        callback = CFUNCTYPE(result, *arguments)(function)
        self._callbacks.append(callback)
        getattr(self._library, f"retro_set_{name}")(callback)

    def _environment(self, command: int, data: int) -> bool:
        command &= 0xFFFF  # the high bits only mark a command as experimental
        if command == SET_PIXEL_FORMAT:
            return c_uint.from_address(data).value == RGB565
        if command == GET_LOG_INTERFACE:
            c_void_p.from_address(data).value = ctypes.cast(self._log, c_void_p).value
            return True
        if command == SET_MEMORY_MAPS:
            table = _MemoryMap.from_address(data)
            for entry in table.descriptors[: table.count]:
                if entry.pointer:
                    self.memory[entry.start] = entry.pointer + entry.offset
            return True
        return False

    def _video(self, data: int | None, width: int, height: int, pitch: int) -> None:
        if data:
            self.frame = (data, pitch)

    def _input(self, port: int, device: int, index: int, button: int) -> bool:
        return button == self.held and port == 0 and device == JOYPAD


def _address(function: "_ctypes.CFuncPtr") -> int:
    return ctypes.cast(function, c_void_p).value or 0


def _writable_parts(code: int) -> list[tuple[int, int]]:
    """Return the address ranges of the writable data of the library that holds the address `code`."""
    parts, library = [], None
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, access, _, *file = line.split()[:5]  # a device and an inode
        start, stop = (int(address, 16) for address in span.split(b"-"))
        if start <= code < stop:
            library = file
        if b"w" in access and file == library:
            parts.append((start, stop))
    return parts


def _load_privately(binary: bytes, cleanup: ExitStack) -> ctypes.CDLL:
    """Load a copy of the core for one console alone, since a core keeps its machine in globals."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):  # portable Python builds lack it
        # A file in memory cannot outlive the process. It stays open so that no other copy gets its name.
        file = cleanup.enter_context(os.fdopen(os.memfd_create("mgba"), "wb"))
        file.write(binary)
        file.flush()
        library = ctypes.CDLL(f"/proc/self/fd/{file.fileno()}")
        cleanup.callback(_ctypes.dlclose, library._handle)
    else:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="vharness-"))
        path = Path(folder, "core.dll" if sys.platform == "win32" else "core.so")
        path.write_bytes(binary)
        library = ctypes.CDLL(str(path))
        if sys.platform == "win32":
            cleanup.callback(_ctypes.FreeLibrary, library._handle)
        else:
            cleanup.callback(_ctypes.dlclose, library._handle)
            path.unlink()
            path.parent.rmdir()
    return library
