import subprocess
from pathlib import Path

from tests.support.server import environment

SETTINGS = """\
# LIVECHAT_RETENTION_DAYS=1
LIVECHAT_DATABASE_URL=postgresql://chat:pa$s@db/chat?sslmode=require&port=5433

LIVECHAT_TRUSTED_PROXIES=10.0.0.1, 10.0.0.2\r
LIVECHAT_FILES_DIR="/srv/our files"
LIVECHAT_METRICS_TOKEN=YQ=="""


def test_the_command_of_a_deployment_takes_the_settings_as_they_are_written(tmp_path):
    (tmp_path / "settings").write_text(SETTINGS)
    script = (Path(__file__).parents[2] / "deploy/livechat").read_text()
    script = script.replace("/etc/livechat.env", "settings")
    script = script.replace("/sbin/runuser -u livechat -- /opt/livechat/bin/livechat", "env")
    shown = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=environment())
    assert {line for line in shown.decode().split("\n") if line.startswith("LIVECHAT_")} == {
        "LIVECHAT_DATABASE_URL=postgresql://chat:pa$s@db/chat?sslmode=require&port=5433",
        "LIVECHAT_TRUSTED_PROXIES=10.0.0.1, 10.0.0.2",
        "LIVECHAT_FILES_DIR=/srv/our files",
        "LIVECHAT_METRICS_TOKEN=YQ==",
    }
