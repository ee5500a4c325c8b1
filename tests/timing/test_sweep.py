"""What happens while the sweep is part of the way through a crowd."""

import pytest
import trio

from livechat.hub.sweep import PAUSE_SECONDS, SLICE


@pytest.fixture
async def crowd(autojump_clock, rig):
    rig.start()
    wires = [rig.connect(account=n) for n in range(1, 20 * SLICE)]
    await trio.sleep(1)
    return wires


async def post_and_stop_in_mid_sweep(rig, crowd):
    rig.post("first")
    while not any(wire.texts for wire in crowd):
        await trio.lowlevel.checkpoint()


async def test_those_who_still_wait_get_both_messages_in_one_frame(autojump_clock, rig, crowd):
    await post_and_stop_in_mid_sweep(rig, crowd)
    rig.post("second")
    await trio.sleep(1)
    assert all(wire.texts == ["first", "second"] for wire in crowd)
    frames = [len(wire.times("messages")) - 1 for wire in crowd]
    assert frames.count(1) > frames.count(2) > 0


async def test_those_who_were_removed_get_nothing_newer(autojump_clock, rig, crowd):
    await post_and_stop_in_mid_sweep(rig, crowd)
    rig.log.member = False
    rig.log.append("channel")
    rig.post("secret")
    await trio.sleep(1)
    assert not any("secret" in wire.texts for wire in crowd)


async def test_a_post_that_hangs_only_delays_the_sweep_a_little(autojump_clock, rig, crowd):
    with rig.hub.sweep.posts:
        rig.post()
        await trio.sleep(1)
    assert {wire.times("messages")[1] for wire in crowd} == {1, 1 + PAUSE_SECONDS}


async def test_a_burst_does_not_send_the_crowd_to_the_database(autojump_clock, rig, crowd):
    await post_and_stop_in_mid_sweep(rig, crowd)
    pages = []
    rig.log.before_page = lambda: pages.append("read")
    burst = [str(number) for number in range(400)]
    for text in burst:
        rig.post(text)
    await trio.sleep(1)
    assert all(wire.texts == ["first", *burst] for wire in crowd)
    assert pages == []
