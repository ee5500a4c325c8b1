-- What is unread, for many accounts in one query.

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
CREATE FUNCTION unread_mentions(accounts integer[], most integer DEFAULT NULL)
RETURNS TABLE (account_id integer, channel_id integer, ids bigint[]) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT account, r.channel_id, CASE WHEN v.member AND n.of_everyone <> '{}'
        THEN ARRAY(SELECT DISTINCT unnest(n.by_name || n.of_everyone)) ELSE n.by_name END
    FROM unnest(accounts) account, LATERAL (
        SELECT * FROM read_mark k WHERE k.account_id = account OFFSET 0
    ) r, LATERAL (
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
        SELECT member FROM visible_channel c
        WHERE (c.account_id, c.id) = (account, r.channel_id) AND n.by_name || n.of_everyone <> '{}' OFFSET 0
    ) v;
END $$;
