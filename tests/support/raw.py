"""Clients that do by hand what httpx will not: stall, dawdle, and send odd bytes."""

import socket
from collections import defaultdict

import h2.config
import h2.connection
import h2.events

from tests.support import PATIENCE


def dial(server, small_window=False, alpn="http/1.1"):
    connection = server.closing(socket.socket())
    if small_window:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(PATIENCE)
    connection.connect(("127.0.0.1", server.port))
    if server.url.startswith("https:"):
        server.trust.set_alpn_protocols([alpn])
        return server.closing(server.trust.wrap_socket(connection, server_hostname="127.0.0.1"))
    return connection


def request_head(person, method, path, **headers):
    lines = [f"{method} {path} HTTP/1.1", "Host: 127.0.0.1"]
    if person:
        lines.append(f"Authorization: Bearer {person.token}")
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def read_until(connection, marker):
    received = b""
    while marker not in received:
        data = connection.recv(65536)
        assert data, f"closed before {marker!r}, after {received[-300:]!r}"
        received += data
    return received


def read_to_end(connection):
    received = b""
    try:
        while data := connection.recv(65536):
            received += data
    except ConnectionResetError:
        pass
    return received


class Http2:
    """It reads only in `pump`, and grants room only if asked to."""

    def __init__(self, server, small_window=False):
        self.socket = dial(server, small_window, "h2")
        self.protocol = h2.connection.H2Connection(
            h2.config.H2Configuration(validate_outbound_headers=False)
        )
        self.protocol.initiate_connection()
        self.statuses = {}
        self.bodies = defaultdict(bytearray)
        self.ended = set()
        self.closed = False

    def request(self, person, method, path, end=True, **headers):
        stream = self.protocol.get_next_available_stream_id()
        fields = {":method": method, ":path": path, ":scheme": "http", ":authority": "127.0.0.1"}
        if person:
            fields["authorization"] = f"Bearer {person.token}"
        fields |= {name.replace("_", "-"): str(value) for name, value in headers.items()}
        self.protocol.send_headers(stream, list(fields.items()), end_stream=end)
        self.flush()
        return stream

    def send(self, stream, data, end=False):
        self.protocol.send_data(stream, data, end_stream=end)
        self.flush()

    def flush(self):
        self.socket.sendall(self.protocol.data_to_send())

    def pump(self, until, grant=True):
        """Reads until `until()` holds or the connection closes."""
        while not (until() or self.closed):
            try:
                data = self.socket.recv(65536)
                self.closed = not data
                for event in self.protocol.receive_data(data):
                    self._note(event, grant)
                self.flush()
            except ConnectionError:
                self.closed = True

    def _note(self, event, grant):
        match event:
            case h2.events.ResponseReceived():
                self.statuses[event.stream_id] = int(dict(event.headers)[b":status"])
            case h2.events.DataReceived():
                self.bodies[event.stream_id] += event.data
                if grant:
                    self.protocol.acknowledge_received_data(len(event.data), event.stream_id)
            case h2.events.StreamEnded() | h2.events.StreamReset():
                self.ended.add(event.stream_id)
