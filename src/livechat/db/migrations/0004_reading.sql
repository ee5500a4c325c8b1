-- Reading messages and the log. A STABLE function sees one snapshot from start to end.

CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

CREATE FUNCTION file_json(f file) RETURNS json LANGUAGE sql STABLE
RETURN json_build_object(
    'id', f.id, 'name', f.name, 'size', f.size, 'url', '/files/' || f.id, 'type', f.type,
    'width', f.width, 'height', f.height,
    'thumbnail', CASE WHEN f.has_thumbnail THEN '/files/' || f.id || '/thumbnail' END
);

-- These three are functions so that a query which does not reach them need not set them up.

CREATE FUNCTION files_json(message bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT json_agg(file_json(f) ORDER BY position, id) FROM file f WHERE message_id = message);
END $$;

CREATE FUNCTION reactions_json(message bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT json_object_agg(emoji, usernames ORDER BY since, emoji) FROM (
            SELECT r.emoji, min(r.created_at) AS since, array_agg(
                (SELECT username FROM account WHERE id = r.account_id) ORDER BY r.created_at, r.account_id
            ) AS usernames
            FROM reaction r WHERE r.message_id = message GROUP BY r.emoji
        ) by_emoji
    );
END $$;

CREATE FUNCTION deleted_json(message bigint, latest bigint, posted bigint, place integer) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN json_build_object(
        'id', message, 'cursor', latest, 'posted', posted, 'deleted', true,
        'channel', coalesce((SELECT name FROM channel WHERE id = place), '')
    );
END $$;

-- The message of each event as it is delivered, deleted ones too. Only a latest event fits the row.
CREATE VIEW message_at AS
SELECT e.message_id AS id, e.id AS cursor, e.channel_id, e.superseded, coalesce(
    (
        SELECT row_to_json(fields) FROM (
            SELECT m.id, e.id AS cursor, e.posted,
                (SELECT name FROM channel WHERE id = e.channel_id) AS channel,
                (SELECT username FROM account WHERE id = m.author_id) AS author,
                m.text, m.html, rfc3339(m.created_at) AS created_at, rfc3339(m.edited_at) AS edited_at,
                m.reply_to, m.client_id, m.imported,
                EXISTS (SELECT FROM pin WHERE message_id = m.id OFFSET 0) AS pinned,
                -- Most have no file or reaction, and a probe costs less than an empty sort.
                CASE WHEN EXISTS (SELECT FROM file WHERE message_id = m.id OFFSET 0)
                    THEN files_json(m.id) ELSE '[]' END AS files,
                CASE WHEN EXISTS (SELECT FROM reaction WHERE message_id = m.id OFFSET 0)
                    THEN reactions_json(m.id) ELSE '{}' END AS reactions
            FROM message m WHERE m.id = e.message_id
        ) fields
    ),
    deleted_json(e.message_id, e.id, e.posted, e.channel_id)
) AS json
FROM message_event e;

-- The messages with these ids, in this order, as a JSON array.
CREATE FUNCTION messages_json(ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT coalesce(json_agg(m.json ORDER BY wanted.place), '[]')
        FROM unnest(ids) WITH ORDINALITY wanted (id, place),
             LATERAL (SELECT json FROM message_at WHERE id = wanted.id ORDER BY cursor DESC LIMIT 1) m
    );
END $$;

CREATE FUNCTION read_log(after bigint, after_pulse bigint, most integer) RETURNS json
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    head bigint;
    pulse_head bigint;
    changes json[] := '{}';
    messages json[] := '{}';
BEGIN
    SELECT (SELECT max(id) FROM event), (SELECT coalesce(max(id), 0) FROM pulse) INTO head, pulse_head;
    IF head > after OR pulse_head > after_pulse THEN
        changes := ARRAY(
            SELECT json_build_array(
                c.kind, c.channel_id, c.account_id, (SELECT kind FROM channel WHERE id = c.channel_id),
                c.ordinal,
                c.kind = 'presence' AND EXISTS (SELECT FROM account WHERE id = c.account_id AND hidden OFFSET 0)
            ) FROM (
                SELECT kind, channel_id, account_id, max(ordinal) AS ordinal
                FROM event WHERE id > after GROUP BY 1, 2, 3
                UNION ALL
                SELECT DISTINCT kind, channel_id, account_id, NULL::bigint
                FROM pulse WHERE id > after_pulse
            ) c
        );
    END IF;
    -- After a bulk write each reader pages through its own channel, and holds up no other.
    IF head - after > most THEN
        messages := NULL;
    ELSIF head > after THEN
        messages := ARRAY(
            SELECT json_build_array(channel_id, json) FROM message_at m
            WHERE cursor > after AND cursor <= head AND NOT superseded
            ORDER BY cursor
        );
    END IF;
    RETURN json_build_object(
        'since', ARRAY[after, after_pulse], 'head', ARRAY[head, pulse_head],
        'changes', changes, 'messages', messages
    );
END $$;

-- The changes after a cursor, as many as fit a page by number and by size; or else the recent page.
CREATE FUNCTION read_page(channels integer[], after bigint, most integer, most_bytes integer, recent integer)
RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    head bigint;
    oldest bigint;
    newest bigint;
    honoured boolean;
    page json[] := '{}';
    message json;
    bytes bigint := 0;
    more boolean := false;
BEGIN
    SELECT (SELECT max(id) FROM event), greatest((SELECT floor FROM log_floor), max(floor)), max(cursor)
    INTO head, oldest, newest FROM channel_head WHERE channel_id = ANY (channels);
    honoured := coalesce(after BETWEEN oldest AND head, false);
    IF honoured THEN
        FOR message IN SELECT (SELECT json FROM message_at WHERE cursor = next.id) FROM (
            SELECT e.id FROM channel_head h, LATERAL (
                -- Ordered by both columns, so that no plan walks the other channels' rows.
                SELECT id FROM latest_event
                WHERE (channel_id, id) > (h.channel_id, after) AND channel_id <= h.channel_id
                ORDER BY channel_id, id LIMIT most + 1
            ) e
            WHERE h.channel_id = ANY (channels) AND h.cursor > after ORDER BY e.id LIMIT most + 1
        ) next LOOP
            more := cardinality(page) = most OR bytes > most_bytes;
            EXIT WHEN more;
            page := page || message;
            bytes := bytes + octet_length(message::text);
        END LOOP;
    END IF;
    RETURN json_build_object(
        'head', head, 'honoured', honoured, 'cursor', greatest(oldest, newest), 'more', more,
        'messages', CASE WHEN honoured THEN to_json(page) ELSE messages_json(ARRAY(
            SELECT id FROM (
                SELECT m.* FROM unnest(channels) c (id), LATERAL (
                    SELECT id, created_at FROM message WHERE channel_id = c.id
                    ORDER BY created_at DESC, id DESC LIMIT recent
                ) m ORDER BY created_at DESC, id DESC LIMIT recent
            ) newest_first ORDER BY created_at, id
        )) END
    );
END $$;

-- Each membership with its unread count, in constant time: ordinals past the mark, less deletions.
CREATE VIEW unread AS
SELECT m.account_id, m.channel_id, c.name, c.kind, c.topic, c.archived, m.muted, h.last_posted, h.ordinal,
       h.ordinal <= m.hidden_through AS hidden,
       CASE WHEN h.ordinal <= r.ordinal THEN 0 ELSE h.ordinal - greatest(r.ordinal, h.purged) - (
           SELECT count(*) FROM event
           WHERE kind = 'delete' AND channel_id = m.channel_id AND ordinal > r.ordinal
       ) END AS count
-- Probes, or a plan made without statistics tries every channel for every account.
FROM membership m,
LATERAL (SELECT * FROM channel WHERE id = m.channel_id OFFSET 0) c,
LATERAL (SELECT * FROM channel_head WHERE channel_id = c.id OFFSET 0) h,
LATERAL (SELECT * FROM read_mark WHERE (account_id, channel_id) = (m.account_id, h.channel_id) OFFSET 0) r;

CREATE FUNCTION unread_of(accounts integer[], kinds text[]) RETURNS SETOF unread LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT u.* FROM unnest(accounts) account, LATERAL (
        SELECT * FROM unread WHERE account_id = account AND kind = ANY (kinds) OFFSET 0
    ) u;
END $$;

-- For each channel that has any; the latest `most` of each sort are enough to give the latest of all.
CREATE FUNCTION unread_mentions(account integer, most integer DEFAULT NULL)
RETURNS TABLE (channel_id integer, ids bigint[]) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT r.channel_id, CASE WHEN v.member AND n.of_everyone <> '{}'
        THEN ARRAY(SELECT DISTINCT unnest(n.by_name || n.of_everyone)) ELSE n.by_name END
    FROM read_mark r, LATERAL (
        SELECT ARRAY(
            SELECT message_id FROM mention m
            WHERE m.account_id = account AND m.channel_id = r.channel_id AND m.ordinal > r.ordinal
            ORDER BY m.ordinal DESC LIMIT most
        ) AS by_name, ARRAY(
            SELECT message_id FROM mention m
            WHERE m.account_id = 0 AND m.channel_id = r.channel_id AND m.ordinal > r.ordinal
            ORDER BY m.ordinal DESC LIMIT most
        ) AS of_everyone OFFSET 0
    ) n, LATERAL (
        SELECT member FROM visible_channel
        WHERE (account_id, id) = (account, r.channel_id) AND n.by_name || n.of_everyone <> '{}' OFFSET 0
    ) v
    WHERE r.account_id = account;
END $$;

-- One row with no account if everyone online fits the list; else a row for each account.
CREATE FUNCTION online_users(accounts integer[], most integer)
RETURNS TABLE (account integer, online bigint, users json) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    total bigint := coalesce((SELECT c.total FROM online_count c), 0);
BEGIN
    IF total <= most THEN
        RETURN QUERY SELECT NULL::integer, total,
                            coalesce(json_object_agg(username, state ORDER BY username), '{}')
        FROM counted_online c, LATERAL (SELECT * FROM online_account WHERE id = c.account_id OFFSET 0) o;
    ELSE
        RETURN QUERY SELECT caller, total, (
            SELECT coalesce(json_object_agg(o.username, o.state ORDER BY o.username), '{}') FROM (
                SELECT DISTINCT unnest(caller || ARRAY(
                    SELECT partner.account_id FROM membership own, LATERAL (
                        SELECT account_id FROM membership
                        WHERE channel_id = own.channel_id
                          AND (SELECT kind FROM channel WHERE id = own.channel_id) = 'direct' OFFSET 0
                    ) partner WHERE own.account_id = caller
                )) AS id
            ) near, LATERAL (SELECT * FROM online_account WHERE id = near.id OFFSET 0) o
        ) FROM unnest(accounts) caller;
    END IF;
END $$;
