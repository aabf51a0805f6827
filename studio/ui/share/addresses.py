"""The addresses and names under which other computers may find this one."""

import contextlib
import ipaddress
import socket
import struct
import sys
from collections.abc import Iterator

from studio.errors import StudioError
from studio.serve.access import host_name

_GET_ADDRESS = 0x8915
"""Linux's SIOCGIFADDR."""
_VIRTUAL = ("docker", "br-", "veth", "virbr", "lxc", "vmnet", "vboxnet", "tun", "wg")


def own_addresses() -> list[str]:
    """The likeliest first. Without any, there is at least a name to try."""
    found = map(ipaddress.ip_address, dict.fromkeys(_of_interfaces()))
    usable = [str(one) for one in found if not (one.is_loopback or one.is_link_local)]
    return usable or own_names()[:1] or ["127.0.0.1"]


def own_names() -> list[str]:
    try:
        name = host_name(socket.gethostname())
    except StudioError:
        return []
    return list(dict.fromkeys([name, f"{name.partition('.')[0]}.local"]))


def _of_interfaces() -> Iterator[str]:
    if sys.platform == "linux":
        import fcntl

        # There, the computer's own name usually leads to loopback.
        names = sorted((name for _, name in socket.if_nameindex()), key=lambda one: one.startswith(_VIRTUAL))
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            for name in names:
                with contextlib.suppress(OSError):
                    answer = fcntl.ioctl(handle, _GET_ADDRESS, struct.pack("256s", name.encode()))
                    yield socket.inet_ntoa(answer[20:24])
    else:
        with contextlib.suppress(OSError, UnicodeError):
            yield from socket.gethostbyname_ex(socket.gethostname())[2]
