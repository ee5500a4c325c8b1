"""Asking the index which messages may match. It can name too many, but never too few."""

import bisect
from array import array
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from pyroaring import BitMap

from livechat.chat.search import features
from livechat.db.database import Connection

CACHED_DIRECTORIES = 64  # Of about 600 KB each.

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
    ids: Sequence[int]
    times: Sequence[int]
    channels: Sequence[int]

    def places(self, slots: BitMap, wanted: Wanted) -> Iterator[Place]:
        # Slots run from the newest message to the oldest.
        first = bisect.bisect_left(
            range(len(self.ids)), True, key=lambda at: (self.times[at], self.ids[at]) < wanted.below
        )
        rest = slots.to_array()
        del rest[: bisect.bisect_left(rest, first)]
        # No Python runs for a message in a channel that is not wanted: there can be very many.
        is_wanted = map(wanted.channels.__contains__, map(self.channels.__getitem__, rest))
        return ((self.times[slot], self.ids[slot]) for slot in compress(rest, is_wanted))


class Index:
    def __init__(self) -> None:
        self._directories: OrderedDict[Segment, _Directory] = OrderedDict()

    async def candidates(
        self, connection: Connection, segments: list[Segment], wanted: Wanted
    ) -> list[Iterator[Place]]:
        """For each segment that has any, newest first."""
        postings = await _postings(connection, segments, wanted)
        found = []
        for segment in segments:
            slots = BitMap(range(segment.size))
            for choices in wanted.features:
                keys = [(segment.id, features.key(each, segment.buckets)) for each in choices]
                slots &= BitMap.union(
                    BitMap(),
                    *(BitMap.deserialize(postings[key]) for key in keys if key in postings),
                )
                if not slots:
                    break
            if slots:
                found.append((await self._directory(connection, segment)).places(slots, wanted))
        return found

    async def _directory(self, connection: Connection, segment: Segment) -> _Directory:
        directory = self._directories.pop(segment, None)
        if directory is None:
            cursor = await connection.execute(
                "SELECT ids, times, channels FROM search_segment WHERE id = %s",
                [segment.id],
                binary=True,
            )
            [(ids, times, channels)] = await cursor.fetchall()
            directory = _Directory(array("q", ids), array("q", times), array("i", channels))
        self._directories[segment] = directory
        if len(self._directories) > CACHED_DIRECTORIES:
            self._directories.popitem(last=False)
        return directory


async def _postings(
    connection: Connection, segments: list[Segment], wanted: Wanted
) -> dict[tuple[int, int], bytes]:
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
    return {(segment, key): slots for segment, key, slots in await cursor.fetchall()}
