"""Programs that run in the peers' own environment, bench/peers/.venv, without livechat."""
