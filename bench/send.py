"""Times `livechat send` as a whole process, beside a Python that does nothing."""

import os
import statistics
import subprocess
import sys
import time

from bench.throwaway import throwaway_livechat

RUNS = 30


def report(label: str, arguments: list[str], environment: dict[str, str]) -> None:
    taken = []
    for _ in range(RUNS):
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL
        )
        taken.append((time.perf_counter() - began) * 1000)
    print(f"{label}: median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")


def main() -> None:
    with throwaway_livechat() as chat:
        token = chat.add_users(["bot"])["bot"]
        environment = {**os.environ, "LIVECHAT_URL": chat.url, "LIVECHAT_TOKEN": token}
        report("python alone", ["-c", ""], environment)
        report("livechat send", ["-m", "livechat", "send", "general", "hello"], environment)


if __name__ == "__main__":
    main()
