-- Reading messages and the log. A STABLE function sees one snapshot from start to end.

CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

CREATE FUNCTION file_json(f file) RETURNS json LANGUAGE sql STABLE
RETURN json_build_object(
    'id', f.id, 'name', f.name, 'size', f.size, 'url', '/files/' || f.id, 'type', f.type,
    'width', f.width, 'height', f.height,
    'thumbnail', CASE WHEN f.has_thumbnail THEN '/files/' || f.id || '/thumbnail' END
);

-- Every message as it is delivered, deleted ones too. Look it up by id, or by channel and cursor.
CREATE VIEW message_now AS
SELECT e.message_id AS id, e.id AS cursor, e.channel_id, coalesce(
    (
        SELECT json_build_object(
            'id', m.id, 'cursor', e.id, 'posted', e.posted,
            'channel', (SELECT name FROM channel WHERE id = e.channel_id),
            'author', (SELECT username FROM account WHERE id = m.author_id),
            'text', m.text, 'html', m.html,
            'created_at', rfc3339(m.created_at), 'edited_at', rfc3339(m.edited_at),
            'reply_to', m.reply_to, 'client_id', m.client_id, 'imported', m.imported,
            'pinned', EXISTS (SELECT FROM pin WHERE message_id = m.id OFFSET 0),
            'files', ARRAY(
                SELECT file_json(f) FROM file f WHERE message_id = m.id ORDER BY position, id
            ),
            'reactions', coalesce((
                SELECT json_object_agg(emoji, usernames ORDER BY since, emoji) FROM (
                    SELECT r.emoji, min(r.created_at) AS since, array_agg(
                        (SELECT username FROM account WHERE id = r.account_id)
                        ORDER BY r.created_at, r.account_id
                    ) AS usernames
                    FROM reaction r WHERE r.message_id = m.id GROUP BY r.emoji
                ) by_emoji
            ), '{}')
        ) FROM message m WHERE m.id = e.message_id
    ),
    json_build_object(
        'id', e.message_id, 'cursor', e.id, 'posted', e.posted, 'deleted', true,
        'channel', coalesce((SELECT name FROM channel WHERE id = e.channel_id), '')
    )
) AS json
FROM latest_event e;

-- The messages with these ids, in this order, as a JSON array.
CREATE FUNCTION messages_json(ids bigint[]) RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT coalesce(json_agg(m.json ORDER BY wanted.place), '[]')
        FROM unnest(ids) WITH ORDINALITY wanted (id, place),
             LATERAL (SELECT json FROM message_now WHERE id = wanted.id ORDER BY cursor DESC LIMIT 1) m
    );
END $$;

CREATE FUNCTION read_log(after bigint, after_pulse bigint, most integer) RETURNS json
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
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
            SELECT json_build_array(channel_id, json) FROM message_now
            WHERE cursor > after AND cursor <= head ORDER BY cursor
        );
    END IF;
    RETURN json_build_object(
        'since', ARRAY[after, after_pulse], 'head', ARRAY[head, pulse_head],
        'changes', changes, 'messages', messages
    );
END $$;

-- The changes after a cursor, one more than fit a page; or else the recent page.
CREATE FUNCTION read_page(channels integer[], after bigint, most integer, recent integer) RETURNS json
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    head bigint;
    oldest bigint;
    newest bigint;
    honoured boolean;
    ids bigint[];
BEGIN
    SELECT (SELECT max(id) FROM event), greatest((SELECT floor FROM log_floor), max(floor)), max(cursor)
    INTO head, oldest, newest FROM channel_head WHERE channel_id = ANY (channels);
    honoured := coalesce(after BETWEEN oldest AND head, false);
    IF honoured THEN
        ids := ARRAY(
            SELECT e.message_id FROM channel_head h, LATERAL (
                -- Ordered by both columns, so that no plan walks the other channels' rows.
                SELECT id, message_id FROM latest_event
                WHERE (channel_id, id) > (h.channel_id, after) AND channel_id <= h.channel_id
                ORDER BY channel_id, id LIMIT most + 1
            ) e
            WHERE h.channel_id = ANY (channels) AND h.cursor > after ORDER BY e.id LIMIT most + 1
        );
    ELSE
        ids := ARRAY(
            SELECT id FROM (
                SELECT m.* FROM unnest(channels) c (id), LATERAL (
                    SELECT id, created_at FROM message WHERE channel_id = c.id
                    ORDER BY created_at DESC, id DESC LIMIT recent
                ) m ORDER BY created_at DESC, id DESC LIMIT recent
            ) newest_first ORDER BY created_at, id
        );
    END IF;
    RETURN json_build_object(
        'head', head, 'honoured', honoured, 'cursor', greatest(oldest, newest),
        'messages', messages_json(ids)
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
FROM membership m
JOIN channel c ON c.id = m.channel_id
JOIN channel_head h ON h.channel_id = m.channel_id
JOIN read_mark r ON (r.account_id, r.channel_id) = (m.account_id, m.channel_id);

CREATE FUNCTION unread_of(accounts integer[], kinds text[]) RETURNS SETOF unread LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET join_collapse_limit = 1 SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT u.* FROM unnest(accounts) account, LATERAL (
        SELECT * FROM unread WHERE account_id = account AND kind = ANY (kinds) OFFSET 0
    ) u;
END $$;

-- For each channel that has any; the latest `most` of each sort are enough to give the latest of all.
CREATE FUNCTION unread_mentions(account integer, most integer DEFAULT NULL)
RETURNS TABLE (channel_id integer, ids bigint[]) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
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
-- Counting a crowd is the costly part, so the caller's last count stands until presence changes.
CREATE FUNCTION online_users(accounts integer[], most integer, known_as_of bigint, known bigint)
RETURNS TABLE (account integer, as_of bigint, online bigint, users json)
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    latest bigint := (SELECT max(id) FROM pulse WHERE kind = 'presence');
    total bigint := known;
BEGIN
    IF known <= most OR NOT coalesce(latest = known_as_of, false) THEN
        total := (SELECT count(*) FROM online_account);
    END IF;
    IF total <= most THEN
        RETURN QUERY SELECT NULL::integer, latest, total,
                            coalesce(json_object_agg(username, state ORDER BY username), '{}')
        FROM online_account;
    ELSE
        RETURN QUERY SELECT caller, latest, total, (
            SELECT coalesce(json_object_agg(o.username, o.state ORDER BY o.username), '{}') FROM (
                SELECT caller AS id
                UNION
                SELECT partner.account_id FROM membership own, LATERAL (
                    SELECT account_id FROM membership
                    WHERE channel_id = own.channel_id
                      AND (SELECT kind FROM channel WHERE id = own.channel_id) = 'direct' OFFSET 0
                ) partner WHERE own.account_id = caller
            ) near, LATERAL (SELECT * FROM online_account WHERE id = near.id OFFSET 0) o
        ) FROM unnest(accounts) caller;
    END IF;
END $$;
