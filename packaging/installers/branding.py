"""Gives a Windows program the app's icon, name and version, which Explorer and Task Manager show."""

import re
import struct
from pathlib import Path

import lief

from installers.icons import icon
from installers.steps import BuildError
from installers.target import TITLE, VERSION

PUBLISHER = f"The {TITLE} contributors"
COPYRIGHT = f"Copyright {PUBLISHER}"
# Windows wants four numbers, whatever follows them in ours.
NUMBERS = (*map(int, re.findall(r"\d+", VERSION)[:3]), 0)

_ICON, _ICON_GROUP, _VERSION = 3, 14, 16
_ENGLISH, _UTF16 = 1033, 1200


def branded(program: Path, name: str) -> bytes:
    """`name` is the file name that it will have. Its manifest stays as it is."""
    binary = lief.PE.parse(program)
    if not binary or not (tree := binary.resources):
        raise BuildError(f"{program} is not a Windows program with resources.")
    pictures, group = _split(icon(256, "ICO"))
    for kind, contents in ((_ICON, pictures), (_ICON_GROUP, [group]), (_VERSION, [_version(name)])):
        tree.delete_child(kind)
        of_kind = lief.PE.ResourceDirectory(kind)
        for number, content in enumerate(contents, 1):
            data = lief.PE.ResourceData(list(content))
            data.id = _ENGLISH
            entry = lief.PE.ResourceDirectory(number)
            entry.add_child(data)
            of_kind.add_child(entry)
        tree.add_child(of_kind)
    return binary.write_to_bytes()


def _split(ico: bytes) -> tuple[list[bytes], bytes]:
    """In a program, each picture is a resource, and the icon's index has their numbers for their offsets."""
    pictures, group = [], ico[:6]
    for index in range(struct.unpack_from("<H", ico, 4)[0]):
        shape, size, start = struct.unpack_from("<8sII", ico, 6 + 16 * index)
        pictures.append(ico[start : start + size])
        group += struct.pack("<8sIH", shape, size, index + 1)
    return pictures, group


def _version(name: str) -> bytes:
    """A VS_VERSIONINFO structure."""
    texts = {
        "CompanyName": PUBLISHER,
        "FileDescription": TITLE,
        "FileVersion": VERSION,
        "LegalCopyright": COPYRIGHT,
        "OriginalFilename": name,
        "ProductName": TITLE,
        "ProductVersion": VERSION,
    }
    major, minor, patch, build = NUMBERS
    numbers = (major << 16 | minor, patch << 16 | build)
    mark, layout, all_flags, windows_nt, application = 0xFEEF04BD, 0x10000, 0x3F, 0x40004, 1
    fixed = struct.pack("<10I12x", mark, layout, *numbers, *numbers, all_flags, 0, windows_nt, application)
    table = _block(f"{_ENGLISH:04X}{_UTF16:04X}", "", *(_block(key, text) for key, text in texts.items()))
    language = _block("Translation", struct.pack("<HH", _ENGLISH, _UTF16))
    return _block(
        "VS_VERSION_INFO", fixed, _block("StringFileInfo", "", table), _block("VarFileInfo", "", language)
    )


def _block(key: str, value: str | bytes, *children: bytes) -> bytes:
    if isinstance(value, str):
        content = f"{value}\0".encode("utf-16-le") if value else b""
        head = struct.pack("<HH", len(content) // 2, 1)
    else:
        content, head = value, struct.pack("<HH", len(value), 0)
    block = b"\0\0" + head + f"{key}\0".encode("utf-16-le")
    for part in (content, *children):
        block += bytes(-len(block) % 4) + part
    return struct.pack("<H", len(block)) + block[2:]
