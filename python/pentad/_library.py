"""Calling the functions of `pentad.h`."""

import ctypes

_ERROR_STACK = ctypes.c_int64(0)  # H5E_DEFAULT
_INNERMOST_FIRST = 0  # H5E_WALK_UPWARD


class _Frame(ctypes.Structure):
    """H5E_error2_t."""

    _fields_ = (
        ("ids", ctypes.c_int64 * 3),
        ("line", ctypes.c_uint),
        ("function", ctypes.c_char_p),
        ("source", ctypes.c_char_p),
        ("text", ctypes.c_char_p),
    )


_Visitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.POINTER(_Frame), ctypes.c_void_p)
_library = ctypes.CDLL(None)


def _last_error() -> str:
    texts: list[str] = []

    def visit(_number: int, frame: "ctypes._Pointer[_Frame]", _context: int) -> int:
        texts.append(frame.contents.text.decode(errors="replace"))
        return 0

    _library.H5Ewalk2(_ERROR_STACK, _INNERMOST_FIRST, _Visitor(visit), None)
    return ": ".join(reversed(texts))


def call(name: str, *arguments: object, wide: bool = False) -> int:
    """Calls a function. A `wide` one returns an id or a count."""
    if not hasattr(_library, name):
        raise RuntimeError("h5py is not running on Pentad: start the program with `pentad run -- python ...`")
    function = getattr(_library, name)
    function.restype = ctypes.c_int64 if wide else ctypes.c_int
    outcome: int = function(*arguments)
    if outcome < 0:
        raise OSError(_last_error())
    return outcome
