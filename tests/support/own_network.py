"""A stand-in resolver and connector. Whatever the code does, it reaches only the test's own servers."""

import os
import socket
import sys
import urllib.request
from ipaddress import ip_address

import httpcore


class OwnNetwork:
    def __init__(self, monkeypatch, *own_ports):
        self.names = {}
        """For each name its numbers, or a function that gives them."""
        self.looked_up = []
        self.dialled = []
        """Each host and port that a connection was asked for, but for `own_ports` on loopback."""
        self._routes = {("127.0.0.1", port): port for port in own_ports}
        real_connect, real_socket_connect = httpcore.AnyIOBackend.connect_tcp, socket.socket.connect

        async def connect(backend, host, port, **options):
            if not (host == "127.0.0.1" and port in own_ports):
                self.dialled.append((host, port))
            if (host, port) not in self._routes:
                raise httpcore.ConnectError("nothing is there")
            return await real_connect(backend, "127.0.0.1", self._routes[host, port], **options)

        def last_resort(own, address):
            # That is how Windows connects the two ends of an event loop's own pipe.
            if sys._getframe(1).f_code.co_name.endswith("socketpair"):
                return real_socket_connect(own, address)
            assert address[0] == "127.0.0.1" and address[1] in self._routes.values(), address
            return real_socket_connect(own, address)

        monkeypatch.setattr(socket, "getaddrinfo", self._look_up)
        monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", connect)
        monkeypatch.setattr(socket.socket, "connect", last_resort)
        # On macOS and Windows these would read the system's settings, and look names up.
        monkeypatch.setattr(urllib.request, "getproxies", urllib.request.getproxies_environment)
        monkeypatch.setattr(urllib.request, "proxy_bypass", urllib.request.proxy_bypass_environment)
        for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(variable)

    def place(self, server, number, port, *names):
        """From now on that server seems to be there."""
        self._routes[number, port] = server.port
        self.names |= {name: [number] for name in names}

    def _look_up(self, host, port, *_, **__):
        name = (host.decode() if isinstance(host, bytes) else host).removesuffix(".")
        self.looked_up.append(name)
        if name not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        numbers = self.names[name]() if callable(self.names[name]) else self.names[name]
        families = {4: socket.AF_INET, 6: socket.AF_INET6}
        return [
            (families[ip_address(one).version], socket.SOCK_STREAM, 6, "", (one, port or 0))
            for one in numbers
        ]
