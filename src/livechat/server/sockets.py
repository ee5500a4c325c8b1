"""The listening sockets and the certificate, taken first so that a mistake is reported at once."""

import errno
import os
import socket
import ssl
import sys
from typing import NamedTuple

from livechat.errors import LivechatError

BACKLOG = 65535  # After a restart every stream reconnects at once. The kernel caps it.


class Tls(NamedTuple):
    certfile: str
    keyfile: str

    def check(self) -> None:
        def refuse_passphrase() -> str:
            raise LivechatError(f"The key {self.keyfile} has a passphrase. Give one without.")

        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*self, refuse_passphrase)
        except ssl.SSLError as error:
            mismatch = error.reason == "KEY_VALUES_MISMATCH"
            cause = "they do not belong together" if mismatch else "both must be in PEM format"
            raise LivechatError(
                f"Cannot use the certificate {self.certfile} with the key {self.keyfile}: {cause}."
            ) from None


def listen(host: str, port: int, workers: int) -> list[socket.socket]:
    """A socket for each worker, all on one port."""
    try:
        # IPv4 first, for a name such as localhost that has both kinds of address.
        family, *_, address = min(
            socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        )
        first = _bind(family, address, shared=False)
        if workers == 1 or sys.platform != "linux":
            return [first, *(first.dup() for _ in range(workers - 1))]
        # From one queue, the quickest worker takes nearly every connection. Linux deals them out
        # evenly among sockets that share a port. It would let another livechat share it too, which
        # is why the port was first taken alone.
        with first:
            address = first.getsockname()
        return [_bind(family, address, shared=True) for _ in range(workers)]
    except (socket.gaierror, UnicodeError):
        raise LivechatError(f"Cannot listen on {host}: no such host is known.") from None
    except OSError as error:
        advice = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise LivechatError(
            f"Cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}. "
            f"Choose another with {advice}."
        ) from None


def address_of(listener: socket.socket, tls: Tls | None) -> str:
    host, port, *_ = listener.getsockname()
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def _bind(family: socket.AddressFamily, address: tuple[object, ...], shared: bool) -> socket.socket:
    return socket.create_server(
        address,
        family=family,
        backlog=BACKLOG,
        reuse_port=shared,
        dualstack_ipv6=address[0] == "::",
    )
