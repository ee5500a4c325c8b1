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
CREATE INDEX event_by_channel ON event (channel_id, id) WHERE message_id IS NOT NULL;
CREATE INDEX event_by_message ON event (message_id, id) WHERE message_id IS NOT NULL;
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

CREATE VIEW latest_event AS SELECT * FROM message_event WHERE NOT superseded;

CREATE FUNCTION lock_log() RETURNS void LANGUAGE plpgsql SET lock_timeout = 0 AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(x'6c697665'::integer, 1);
    NOTIFY livechat;
END $$;


-- Staging

CREATE TYPE change AS (
    kind text, channel_id integer, account_id integer, message_id bigint, fleeting boolean,
    created_at timestamptz
);

CREATE UNLOGGED TABLE staged (
    xact    xid8 NOT NULL DEFAULT pg_current_xact_id(),
    place   integer NOT NULL,
    changes change[] NOT NULL
);
ALTER TABLE staged ALTER changes SET STORAGE EXTERNAL;
CREATE INDEX ON staged (xact);

CREATE FUNCTION stage(changes change[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    -- A local setting is undone by a rollback to a savepoint, just as the staged rows are.
    place integer := coalesce(nullif(current_setting('livechat.staged', true), ''), '0')::integer + 1;
    ignored text;
BEGIN
    IF cardinality(changes) > 0 THEN
        ignored := set_config('livechat.staged', place::text, true);
        INSERT INTO staged (place, changes) VALUES (place, changes);
    END IF;
END $$;

-- Arguments: the kind, the row's channel column, its account column ('' for none), and optionally
-- 'fleeting' to write a pulse instead of an event.
CREATE FUNCTION stage_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM stage(ARRAY(
        SELECT DISTINCT (
            TG_ARGV[0], (version ->> TG_ARGV[1])::integer, (version ->> TG_ARGV[2])::integer,
            NULL, TG_NARGS > 3, NULL
        )::change
        FROM unnest(ARRAY[to_jsonb(OLD), to_jsonb(NEW)]) version WHERE version IS NOT NULL
    ));
    RETURN NULL;
END $$;

CREATE FUNCTION message_changes(
    kind text, channel_id integer, author_id integer, message_id bigint, has_mentions boolean,
    created_at timestamptz DEFAULT NULL
) RETURNS SETOF change LANGUAGE sql IMMUTABLE AS $$
    SELECT k.kind, channel_id, author_id, message_id, false, created_at
    FROM (VALUES (kind), (CASE WHEN has_mentions THEN 'mention' END)) k (kind)
    WHERE k.kind IS NOT NULL
$$;

CREATE FUNCTION stage_messages() RETURNS trigger LANGUAGE plpgsql SET jit = off AS $$
BEGIN
    CASE TG_OP
    WHEN 'INSERT' THEN
        PERFORM stage(ARRAY(
            SELECT c FROM written m, message_changes(
                CASE WHEN m.imported THEN 'import' ELSE 'post' END,
                m.channel_id, m.author_id, m.id, m.mentioned <> '{}'
            ) c
        ));
    WHEN 'UPDATE' THEN
        -- Storing what was derived is no change of the message. Grouping pairs the two versions
        -- of a row; a join, planned for one row, would be quadratic for many.
        PERFORM stage(ARRAY(
            SELECT c FROM (
                SELECT id, channel_id, bool_or(mentioned <> '{}') AS has_mentions,
                       count(DISTINCT (text, author_id, reply_to, client_id, created_at, edited_at))
                           > 1 AS differs
                FROM (TABLE replaced UNION ALL TABLE written) versions GROUP BY id, channel_id
            ) m, message_changes(
                CASE WHEN m.differs THEN 'change' END, m.channel_id, NULL, m.id, m.has_mentions
            ) c
        ));
    WHEN 'DELETE' THEN
        PERFORM stage(ARRAY(
            SELECT c FROM replaced m,
                message_changes('delete', m.channel_id, NULL, m.id, m.mentioned <> '{}', m.created_at) c
        ));
    WHEN 'TRUNCATE' THEN
        PERFORM stage(ARRAY(
            SELECT c FROM message m,
                message_changes('delete', m.channel_id, NULL, m.id, m.mentioned <> '{}', m.created_at) c
        ));
    END CASE;
    RETURN NULL;
END $$;

-- For messages whose own rows are unchanged, though something that is shown with them is not.
CREATE FUNCTION send_again(message_ids bigint[]) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM stage(ARRAY(
        SELECT c FROM message m,
            message_changes('change', m.channel_id, NULL, m.id, m.mentioned <> '{}') c
        WHERE m.id = ANY (message_ids)
    ));
END $$;

CREATE FUNCTION stage_message_part() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_LEVEL = 'ROW' THEN
        PERFORM send_again(ARRAY[OLD.message_id, NEW.message_id]);
    ELSE
        PERFORM send_again(ARRAY(SELECT message_id FROM written));
    END IF;
    RETURN NULL;
END $$;


-- Numbering. These run under the lock, and inherit the planner settings of number_changes().

CREATE FUNCTION number_other_changes(changes change[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO event (kind, channel_id, account_id)
    SELECT DISTINCT kind, channel_id, account_id FROM unnest(changes)
    WHERE message_id IS NULL AND NOT fleeting;

    INSERT INTO channel_head (channel_id)
    SELECT DISTINCT channel_id FROM unnest(changes) WHERE kind = 'channel'
    ON CONFLICT DO NOTHING;

    -- A mention shows its channel's name, and counts only while the channel can be seen.
    INSERT INTO event (kind, channel_id, account_id)
    SELECT 'mention', r.channel_id, r.account_id FROM read_mark r
    WHERE r.channel_id IN (SELECT channel_id FROM unnest(changes) WHERE kind = 'channel') AND EXISTS (
        SELECT FROM mention n
        WHERE n.account_id IN (r.account_id, 0) AND n.channel_id = r.channel_id AND n.ordinal > r.ordinal
    );

    DELETE FROM read_mark r USING unnest(changes) c
    WHERE c.kind = 'leave' AND (r.account_id, r.channel_id) = (c.account_id, c.channel_id);

    -- What was said before one joined is not unread.
    INSERT INTO read_mark (account_id, channel_id, ordinal, seen)
    SELECT DISTINCT c.account_id, c.channel_id, h.ordinal, h.cursor
    FROM unnest(changes) c JOIN channel_head h USING (channel_id) WHERE c.kind = 'join'
    ON CONFLICT (account_id, channel_id) DO UPDATE SET ordinal = excluded.ordinal, seen = excluded.seen;
END $$;

CREATE FUNCTION number_posts(changes change[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH posts AS (
        SELECT nextval('event_id') AS id, * FROM (
            SELECT c.kind, c.channel_id, c.account_id, c.message_id,
                   CASE c.kind WHEN 'import' THEN 0 ELSE
                       h.ordinal + count(*) OVER (PARTITION BY c.channel_id, c.kind ORDER BY c.ordinality)
                   END AS ordinal
            FROM unnest(changes) WITH ORDINALITY c JOIN channel_head h USING (channel_id)
            WHERE c.kind IN ('post', 'import') ORDER BY c.ordinality
        ) in_order
    ), logged AS (
        INSERT INTO event (id, kind, channel_id, account_id, message_id, posted, ordinal)
        SELECT id, kind, channel_id, account_id, message_id, id, ordinal FROM posts
    ), read_by_their_authors AS (
        INSERT INTO read_mark (account_id, channel_id, ordinal, seen, message_id, posted)
        SELECT account_id, channel_id, max(ordinal), max(id), (max(ARRAY[id, message_id]))[2], max(id)
        FROM posts WHERE kind = 'post' GROUP BY account_id, channel_id
        ON CONFLICT (account_id, channel_id) DO UPDATE
        SET (ordinal, seen, message_id, posted)
          = (excluded.ordinal, excluded.seen, excluded.message_id, excluded.posted)
    )
    UPDATE channel_head h SET ordinal = greatest(h.ordinal, p.ordinal), cursor = p.cursor,
        last_posted = CASE WHEN p.ordinal > 0 THEN p.cursor ELSE h.last_posted END
    FROM (SELECT channel_id, max(ordinal) AS ordinal, max(id) AS cursor FROM posts GROUP BY 1) p
    WHERE h.channel_id = p.channel_id;
END $$;

CREATE FUNCTION number_revisions(changes change[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH logged AS (
        INSERT INTO event (kind, channel_id, message_id, posted, ordinal, created_at)
        SELECT CASE WHEN c.deleted THEN 'delete' ELSE 'change' END,
               e.channel_id, c.message_id, e.posted, e.ordinal, c.created_at
        FROM (
            SELECT message_id, bool_or(kind = 'delete') AS deleted, max(created_at) AS created_at
            FROM unnest(changes)
            WHERE message_id IS NOT NULL AND kind <> 'mention' GROUP BY message_id
            -- A posting's own event covers what its transaction added to it.
            HAVING bool_or(kind = 'delete') OR bool_and(kind = 'change')
        ) c, LATERAL (
            SELECT * FROM event WHERE message_id = c.message_id ORDER BY id DESC LIMIT 1
        ) e
        WHERE e.kind <> 'delete'
        RETURNING id, channel_id
    )
    UPDATE channel_head h SET cursor = l.cursor
    FROM (SELECT channel_id, max(id) AS cursor FROM logged GROUP BY 1) l
    WHERE h.channel_id = l.channel_id;
END $$;

CREATE FUNCTION number_mentions(changes change[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[] := ARRAY(SELECT DISTINCT message_id FROM unnest(changes) WHERE kind = 'mention');
    before mention[] := ARRAY(SELECT n FROM mention n WHERE message_id = ANY (ids));
BEGIN
    WITH dropped AS (
        DELETE FROM mention WHERE message_id = ANY (ids) RETURNING channel_id, account_id
    )
    INSERT INTO event (kind, channel_id, account_id) SELECT DISTINCT 'mention', * FROM dropped;

    WITH added AS (
        INSERT INTO mention (account_id, channel_id, ordinal, message_id)
        SELECT DISTINCT unnest(m.mentioned), m.channel_id, e.ordinal, m.id
        FROM message m, LATERAL (SELECT ordinal FROM event WHERE message_id = m.id LIMIT 1) e
        WHERE m.id = ANY (ids) AND e.ordinal > 0
        RETURNING *
    ), outsiders AS (
        -- Someone who is not in a public channel hears of a mention there through a mark.
        -- Only of a new one: they may have read an old one, and left since.
        INSERT INTO read_mark (account_id, channel_id, ordinal, seen)
        SELECT account_id, channel_id, min(ordinal) - 1, 0
        FROM (TABLE added EXCEPT SELECT * FROM unnest(before)) fresh
        WHERE account_id > 0 GROUP BY account_id, channel_id
        ON CONFLICT DO NOTHING
    )
    INSERT INTO event (kind, channel_id, account_id)
    SELECT DISTINCT 'mention', channel_id, account_id FROM added;
END $$;

-- Plans are cached while the tables are still tiny, and must hold when they are not.
CREATE FUNCTION number_changes() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_mergejoin = off SET enable_hashjoin = off SET jit = off
SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan SET work_mem = '64MB' SET lock_timeout = 0 AS $$
DECLARE
    all_changes change[];
    kinds text[];
    any_fleeting boolean;
    any_other boolean;
    ignored text := set_config('livechat.staged', '', true);
BEGIN
    WITH taken AS (DELETE FROM staged WHERE xact = pg_current_xact_id() RETURNING place, changes)
    SELECT array_agg(c), array_agg(DISTINCT (c).kind), bool_or((c).fleeting),
           bool_or((c).message_id IS NULL AND NOT (c).fleeting)
    INTO all_changes, kinds, any_fleeting, any_other
    FROM (SELECT unnest(changes) AS c FROM (SELECT changes FROM taken ORDER BY place) t) flat;

    PERFORM lock_log();
    IF any_other THEN PERFORM number_other_changes(all_changes); END IF;
    IF kinds && '{post,import}' THEN PERFORM number_posts(all_changes); END IF;
    IF kinds && '{change,delete}' THEN PERFORM number_revisions(all_changes); END IF;
    IF kinds && '{mention}' THEN PERFORM number_mentions(all_changes); END IF;
    IF any_fleeting THEN
        INSERT INTO pulse (kind, channel_id, account_id)
        SELECT DISTINCT kind, channel_id, account_id FROM unnest(all_changes) WHERE fleeting;
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER number_changes AFTER INSERT ON staged DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.place = 1) EXECUTE FUNCTION number_changes();


-- What is logged

CREATE TRIGGER log_insert AFTER INSERT ON message REFERENCING NEW TABLE AS written
FOR EACH STATEMENT EXECUTE FUNCTION stage_messages();
CREATE TRIGGER log_update AFTER UPDATE ON message REFERENCING OLD TABLE AS replaced NEW TABLE AS written
FOR EACH STATEMENT EXECUTE FUNCTION stage_messages();
CREATE TRIGGER log_delete AFTER DELETE ON message REFERENCING OLD TABLE AS replaced
FOR EACH STATEMENT EXECUTE FUNCTION stage_messages();
CREATE TRIGGER log_truncate BEFORE TRUNCATE ON message
FOR EACH STATEMENT EXECUTE FUNCTION stage_messages();

-- An import adds reactions by the thousand, and a trigger for each row would cost more than the row.
CREATE TRIGGER log_insert AFTER INSERT ON reaction REFERENCING NEW TABLE AS written
FOR EACH STATEMENT EXECUTE FUNCTION stage_message_part();
CREATE TRIGGER log AFTER UPDATE OR DELETE ON reaction
FOR EACH ROW EXECUTE FUNCTION stage_message_part();
CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON pin
FOR EACH ROW EXECUTE FUNCTION stage_message_part();
CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON file
FOR EACH ROW EXECUTE FUNCTION stage_message_part();

CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON account
FOR EACH ROW EXECUTE FUNCTION stage_row('account', '', 'id');
CREATE TRIGGER log_rename AFTER UPDATE ON account FOR EACH ROW WHEN (NEW.username <> OLD.username)
EXECUTE FUNCTION stage_row('username', '', 'id');
CREATE TRIGGER log AFTER UPDATE OR DELETE ON credential
FOR EACH ROW EXECUTE FUNCTION stage_row('credential', '', 'account_id');
CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON channel
FOR EACH ROW EXECUTE FUNCTION stage_row('channel', 'id', '');
CREATE TRIGGER log_join AFTER INSERT OR UPDATE OF channel_id, account_id ON membership
FOR EACH ROW EXECUTE FUNCTION stage_row('join', 'channel_id', 'account_id');
CREATE TRIGGER log_leave AFTER DELETE ON membership
FOR EACH ROW EXECUTE FUNCTION stage_row('leave', 'channel_id', 'account_id');
CREATE TRIGGER log_preference AFTER UPDATE ON membership
FOR EACH ROW EXECUTE FUNCTION stage_row('preference', 'channel_id', 'account_id');

-- TRUNCATE fires no row triggers, so it would revoke without any stream hearing of it.
CREATE FUNCTION delete_before_truncate() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DELETE FROM %s', TG_RELID::regclass);
    RETURN NULL;
END $$;
CREATE TRIGGER log_truncate BEFORE TRUNCATE ON credential EXECUTE FUNCTION delete_before_truncate();
CREATE TRIGGER log_truncate BEFORE TRUNCATE ON membership EXECUTE FUNCTION delete_before_truncate();
CREATE TRIGGER log_truncate BEFORE TRUNCATE ON reaction EXECUTE FUNCTION delete_before_truncate();
CREATE TRIGGER log_truncate BEFORE TRUNCATE ON pin EXECUTE FUNCTION delete_before_truncate();

INSERT INTO channel (id, name) VALUES (1, 'general');
