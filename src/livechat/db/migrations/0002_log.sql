-- The event log.
--
-- Ids drawn when a row is written do not follow commit order: 7 can commit after 8 was delivered,
-- and `id > cursor` then skips it for ever. So triggers only stage what changed, and one deferred
-- trigger numbers it at commit, under a lock that lasts until the commit is visible.
--
-- Whatever waits under that lock freezes every channel. The tables below are therefore written
-- only under it, and have no foreign keys, whose checks could wait for someone's open transaction.

CREATE SEQUENCE event_id START 2;

-- Pointers, never content. A message's latest event is its cursor.
CREATE TABLE event (
    id         bigint PRIMARY KEY DEFAULT nextval('event_id'),
    kind       text NOT NULL,
    channel_id integer,
    account_id integer,
    message_id bigint,
    posted     bigint,
    -- The message's place in its channel, from 1; 0 for an imported one, which is never unread.
    ordinal    bigint,
    -- Of a deletion only: where in history the message stood.
    created_at timestamptz
);
-- Both conditions pick the same rows. Statistics from a young log can make any index look as good
-- as the right one, so a query's condition leaves it only the one that it means.
CREATE INDEX event_by_channel ON event (channel_id, id) WHERE posted IS NOT NULL;
CREATE INDEX event_by_message ON event (message_id, id) WHERE message_id IS NOT NULL;
ALTER TABLE event ALTER message_id SET STATISTICS 0;
CREATE INDEX event_deletions ON event (channel_id, ordinal) WHERE kind = 'delete';
CREATE INDEX event_short_lived ON event (id) WHERE message_id IS NULL;

-- Changes that are not worth a disk flush. A crash empties this and draws its ids again.
CREATE UNLOGGED TABLE pulse (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind       text NOT NULL,
    channel_id integer,
    account_id integer
);

-- One row. No cursor below it is honoured; a restore raises it.
CREATE TABLE log_floor (floor bigint NOT NULL);
INSERT INTO log_floor VALUES (1);

CREATE TABLE channel_head (
    channel_id  integer PRIMARY KEY,
    ordinal     bigint NOT NULL DEFAULT 0,
    cursor      bigint NOT NULL DEFAULT 0,
    last_posted bigint NOT NULL DEFAULT 0,
    -- Like log_floor, for this channel; a purge raises it.
    floor       bigint NOT NULL DEFAULT 0,
    -- The messages through this ordinal are deleted, and the log no longer says so.
    purged      bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE read_mark (
    account_id integer,
    channel_id integer,
    -- Everything through this ordinal, which is everything posted through `seen`, is read.
    ordinal    bigint NOT NULL,
    seen       bigint NOT NULL,
    -- The receipt: the last message really read, and its `posted`. Joining gives none.
    message_id bigint NOT NULL DEFAULT 0,
    posted     bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (account_id, channel_id)
) WITH (fillfactor = 70);
CREATE INDEX ON read_mark (channel_id);

CREATE TABLE mention (
    account_id integer,
    channel_id integer,
    ordinal    bigint,
    message_id bigint NOT NULL,
    PRIMARY KEY (account_id, channel_id, ordinal) INCLUDE (message_id)
);
CREATE INDEX ON mention (message_id);

CREATE VIEW message_event AS
-- OFFSET 0 keeps this a probe for each row; as a join it can read the whole log.
SELECT e.*, EXISTS (SELECT FROM event l WHERE l.message_id = e.message_id AND l.id > e.id OFFSET 0) AS superseded
FROM event e WHERE e.message_id IS NOT NULL;

CREATE VIEW latest_event AS SELECT * FROM message_event WHERE posted IS NOT NULL AND NOT superseded;

CREATE FUNCTION lock_log() RETURNS void LANGUAGE plpgsql SET lock_timeout = 0 AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(x'6c697665'::integer, 1);
    NOTIFY livechat;
END $$;
