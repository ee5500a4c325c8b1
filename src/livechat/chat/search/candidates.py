"""Asking the index which messages may match. It can name too many, but never too few."""

from array import array
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import msgspec
from pyroaring import BitMap

from livechat.chat.search import features
from livechat.db.database import Connection

CACHED_DIRECTORIES = 64  # Of under a megabyte each.
FEW_SLOTS = 16  # Quicker left to SQL to check than sorted out by channel here.

Place = tuple[int, int]  # A message's time and id: its place in the order of results.


class Segment(NamedTuple):
    id: int
    through: int
    size: int
    buckets: int
    newest: int


class Wanted(NamedTuple):
    features: list[list[int]]  # One of each list.
    channels: frozenset[int]
    below: Place


class _Directory(NamedTuple):
    """What a segment's slots stand for. They run from its newest message to its oldest."""

    ids: Sequence[int]
    times: Sequence[int]
    by_channel: dict[int, BitMap]

    def places(self, slots: BitMap, wanted: Wanted) -> Iterator[Place]:
        if len(slots) > FEW_SLOTS:
            channels = wanted.channels.intersection(self.by_channel)
            slots &= BitMap.union(BitMap(), *map(self.by_channel.__getitem__, channels))
        if self._place(0) >= wanted.below:
            every_slot = range(len(self.ids))
            first = bisect_left(every_slot, True, key=lambda at: self._place(at) < wanted.below)
            slots.remove_range(0, first)
        return map(self._place, slots)

    def _place(self, slot: int) -> Place:
        return self.times[slot], self.ids[slot]


class Index:
    def __init__(self) -> None:
        self._directories: OrderedDict[Segment, _Directory] = OrderedDict()

    async def candidates(
        self, connection: Connection, segments: list[Segment], wanted: Wanted
    ) -> list[Iterator[Place]]:
        """For each segment that has any, newest first."""
        postings = await _postings(connection, segments, wanted)
        return [
            (await self._directory(connection, segment)).places(slots, wanted)
            for segment in segments
            if (slots := _having(wanted.features, segment, postings[segment.id]))
        ]

    async def _directory(self, connection: Connection, segment: Segment) -> _Directory:
        directory = self._directories.pop(segment, None)
        if directory is None:
            cursor = await connection.execute(
                "SELECT ids, times, by_channel FROM search_segment WHERE id = %s",
                [segment.id],
                binary=True,
            )
            [(ids, times, packed)] = await cursor.fetchall()
            by_channel = {
                channel_id: BitMap.deserialize(slots)
                for channel_id, slots in msgspec.msgpack.decode(packed).items()
            }
            directory = _Directory(array("q", ids), array("q", times), by_channel)
        self._directories[segment] = directory
        if len(self._directories) > CACHED_DIRECTORIES:
            self._directories.popitem(last=False)
        return directory


def _having(wanted: list[list[int]], segment: Segment, postings: dict[int, bytes]) -> BitMap:
    slots = BitMap()
    slots.add_range(0, segment.size)
    for choices in wanted:
        keys = {features.key(feature, segment.buckets) for feature in choices} & postings.keys()
        if not keys or not slots:
            return BitMap()
        slots &= reduce(or_, [BitMap.deserialize(postings[key]) for key in keys])
    return slots


async def _postings(
    connection: Connection, segments: list[Segment], wanted: Wanted
) -> dict[int, dict[int, bytes]]:
    cursor = await connection.execute(
        """SELECT p.segment, p.key, p.slots FROM search_segment s, LATERAL (
               SELECT * FROM search_posting WHERE segment = s.id AND key = ANY (ARRAY(
                   SELECT CASE WHEN feature < 0 THEN feature ELSE mod(feature, s.buckets) END
                   FROM unnest(%s::bigint[]) feature
               )) OFFSET 0
           ) p WHERE s.id = ANY (%s::integer[])""",
        [
            [feature for choices in wanted.features for feature in choices],
            [segment.id for segment in segments],
        ],
        binary=True,
    )
    postings: dict[int, dict[int, bytes]] = {segment.id: {} for segment in segments}
    for segment_id, key, slots in await cursor.fetchall():
        postings[segment_id][key] = slots
    return postings
