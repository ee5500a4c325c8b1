"""A throwaway nginx with one worker, as a reverse proxy or with the Nchan module."""

import resource
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from bench import BenchError
from bench.driver.plan import Team
from bench.processes import HOST, free_port, listening
from bench.servers.server import Server
from bench.throwaway import throwaway_folder

CONFIGURATION = """
{modules}
daemon off;
pid nginx.pid;
worker_processes 1;
events {{
    worker_connections {connections};
    multi_accept on;  # Or a busy worker leaves posts on new connections waiting for seconds.
}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {upstream}
    server {{
        listen {host}:{port} backlog=4096;
        {locations}
    }}
}}
"""

PROXY = """
location / {
    proxy_pass http://livechat;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_set_header Host $http_host;
}
"""

NCHAN = """
nchan_channel_id $arg_channel;
location = /messages {
    nchan_publisher;
    nchan_message_buffer_length 1000;
}
location = /events {
    nchan_subscriber eventsource;
    nchan_subscriber_first_message newest;
    nchan_eventsource_event messages;
}
"""


def reverse_proxy(port: int) -> AbstractContextManager[tuple[int, int]]:
    """Gives the proxy's port and pid."""
    # Idle connections must be dropped sooner than the server drops them, which is after 5 s.
    pool = f"upstream livechat {{ server {HOST}:{port}; keepalive 64; keepalive_timeout 4s; }}"
    return _nginx(PROXY, upstream=pool)


@contextmanager
def start_nchan(team: Team) -> Iterator[Server]:
    module = "load_module /usr/lib/nginx/modules/ngx_nchan_module.so;"
    with _nginx(NCHAN, modules=module) as (port, pid):
        yield Server(port=port, pids=[pid])


@contextmanager
def _nginx(locations: str, *, modules: str = "", upstream: str = "") -> Iterator[tuple[int, int]]:
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not program:
        raise BenchError("nginx is not installed; scripts/bench installs it")
    with throwaway_folder() as folder:
        port = free_port()
        (folder / "nginx.conf").write_text(
            CONFIGURATION.format(
                modules=modules,
                connections=min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 20_000),
                upstream=upstream,
                host=HOST,
                port=port,
                locations=locations,
            )
        )
        command = [program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        with listening(command, port, folder / "nginx.log") as pid:
            yield port, pid
