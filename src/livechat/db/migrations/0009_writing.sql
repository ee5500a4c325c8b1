-- The writes that happen all day, each in one round trip and many to a commit.

-- The id of a direct conversation that this account is part of, begun if it is new; else NULL.
CREATE FUNCTION begin_conversation(account integer, wanted text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    people integer[] := ARRAY(SELECT id FROM account WHERE username = ANY (conversation_users(wanted)));
BEGIN
    IF account = ANY (people) AND cardinality(people) = cardinality(conversation_users(wanted)) THEN
        WITH begun AS (
            INSERT INTO channel (name, kind) VALUES (wanted, 'direct') ON CONFLICT DO NOTHING RETURNING id
        )
        INSERT INTO membership (channel_id, account_id) SELECT id, unnest(people) FROM begun;
    END IF;
    RETURN (SELECT id FROM visible_channel WHERE account_id = account AND name = wanted);
END $$;

CREATE TYPE new_post AS (
    author_id integer, secret_hash bytea, channel text, text text, html text,
    mentioned integer[], reply_to bigint, client_id text, files uuid[]
);

-- A refusal is an outcome and not an error, so that it does not fail the rest of the batch.
CREATE FUNCTION post_message(post new_post, OUT outcome text, OUT message bigint) LANGUAGE plpgsql AS $$
DECLARE
    target record;
BEGIN
    SELECT v.id, v.archived, v.member,
           post.secret_hash IS NULL OR EXISTS (
               SELECT FROM valid_credential k WHERE (k.secret_hash, k.account_id) = (post.secret_hash, post.author_id)
           ) AS logged_in,
           (SELECT message_id FROM used_client_id
            WHERE (author_id, client_id) = (post.author_id, post.client_id)) AS earlier
    INTO target
    FROM (SELECT) one LEFT JOIN visible_channel v ON v.account_id = post.author_id AND v.name = post.channel;

    message := CASE WHEN target.logged_in THEN target.earlier END;
    outcome := CASE
        WHEN NOT target.logged_in THEN 'logged_out'
        WHEN target.earlier IS NOT NULL THEN 'repeated'
        WHEN target.id IS NULL AND post.channel NOT LIKE 'dm:%' THEN 'no_channel'
        WHEN target.archived THEN 'archived'
    END;
    IF outcome IS NULL AND post.reply_to IS NOT NULL THEN
        PERFORM FROM event WHERE message_id = post.reply_to AND channel_id = target.id LIMIT 1;
        IF NOT FOUND THEN outcome := 'no_parent'; END IF;
    END IF;
    IF outcome IS NULL AND post.files <> '{}' THEN
        PERFORM FROM file WHERE id = ANY (post.files) FOR NO KEY UPDATE;
        -- The wait may have been for an earlier try of this very post.
        SELECT message_id INTO message FROM used_client_id
        WHERE (author_id, client_id) = (post.author_id, post.client_id);
        outcome := CASE
            WHEN message IS NOT NULL THEN 'repeated'
            WHEN cardinality(post.files) > (
                SELECT count(*) FROM file
                WHERE id = ANY (post.files) AND owner_id = post.author_id AND message_id IS NULL
            ) THEN 'no_file'
        END;
    END IF;
    IF outcome IS NULL AND target.id IS NULL THEN
        target.id := begin_conversation(post.author_id, post.channel);
        IF target.id IS NULL THEN outcome := 'no_channel'; END IF;
    END IF;
    IF outcome IS NOT NULL THEN RETURN; END IF;

    message := nextval('message_id_seq');
    IF post.client_id IS NOT NULL THEN
        INSERT INTO used_client_id VALUES (post.author_id, post.client_id, message) ON CONFLICT DO NOTHING;
        IF NOT FOUND THEN
            SELECT 'repeated', message_id INTO outcome, message FROM used_client_id
            WHERE (author_id, client_id) = (post.author_id, post.client_id);
            RETURN;
        END IF;
    END IF;
    IF NOT target.member THEN
        INSERT INTO membership VALUES (target.id, post.author_id) ON CONFLICT DO NOTHING;
    END IF;
    INSERT INTO message (id, channel_id, author_id, text, html, mentioned, reply_to, client_id)
    VALUES (message, target.id, post.author_id, post.text, post.html, post.mentioned,
            post.reply_to, post.client_id);
    IF post.files <> '{}' THEN
        UPDATE file SET message_id = message, position = array_position(post.files, id)
        WHERE id = ANY (post.files);
    END IF;
    DELETE FROM typing WHERE (channel_id, account_id) = (target.id, post.author_id);
    outcome := 'posted';
END $$;

-- Gives [outcomes, news]: the news as read_log() has it, unless there is much. An outcome is
-- [outcome, id, NULL] for a message that is in the news, and else [outcome, NULL, message].
-- Call it in a transaction of its own: it takes the log's lock before it ends, to learn the cursors.
CREATE FUNCTION post_messages(posts json, after bigint, after_pulse bigint) RETURNS json LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan
SET lock_timeout = '100ms' AS $$
DECLARE
    post new_post;
    result record;
    authors integer[];
    outcomes text[];
    ids bigint[];
    news json;
    answers json[];
    message json;
BEGIN
    FOR post IN SELECT * FROM json_populate_recordset(NULL::new_post, posts) LOOP
        result := post_message(post);
        authors := authors || post.author_id;
        outcomes := outcomes || result.outcome;
        ids := ids || result.message;
    END LOOP;
    SET CONSTRAINTS number_changes IMMEDIATE;
    -- The lock is held, so there must be little to read, and the posts must be in it.
    -- At a stricter level, the snapshot would lack commits that came before the lock.
    IF 'posted' = ANY (outcomes) AND current_setting('transaction_isolation') = 'read committed' THEN
        IF currval('event_id') - after BETWEEN 1 AND 200
           AND coalesce(pg_sequence_last_value('pulse_id_seq'), 0) - after_pulse <= 200 THEN
            news := read_log(after, after_pulse, 200);
            -- The answer leaves before the commit, and a long one would wait for its reader.
            IF octet_length(news::text) > 65536 THEN news := NULL; END IF;
        END IF;
    END IF;
    FOR place IN 1 .. cardinality(ids) LOOP
        IF outcomes[place] = 'posted' AND news IS NOT NULL THEN
            answers := answers || json_build_array('posted', ids[place], NULL);
        ELSE
            SELECT m.json INTO message FROM message_at m
            WHERE m.id = ids[place] AND (outcomes[place] = 'posted' OR EXISTS (
                SELECT FROM visible_channel v WHERE (v.account_id, v.id) = (authors[place], m.channel_id) OFFSET 0
            ))
            ORDER BY m.cursor DESC LIMIT 1;
            answers := answers || json_build_array(outcomes[place], NULL, message);
        END IF;
    END LOOP;
    RETURN json_build_array(answers, news);
END $$;

CREATE TYPE new_mark AS (
    account_id integer, secret_hash bytea, channel text, message_id bigint, unread boolean
);

-- Gives an outcome for each mark. Takes the log's lock at once, so call it on its own too.
CREATE FUNCTION move_marks(marks json) RETURNS text[] LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    mark new_mark;
    target record;
    outcomes text[];
BEGIN
    PERFORM lock_log();
    FOR mark IN SELECT * FROM json_populate_recordset(NULL::new_mark, marks) LOOP
        IF mark.secret_hash IS NOT NULL AND NOT EXISTS (
            SELECT FROM valid_credential WHERE (secret_hash, account_id) = (mark.secret_hash, mark.account_id)
        ) THEN
            outcomes := outcomes || 'logged_out'::text;
            CONTINUE;
        END IF;
        SELECT v.id AS channel_id, e.ordinal, e.posted INTO target
        FROM visible_channel v LEFT JOIN LATERAL (
            SELECT * FROM event WHERE message_id = mark.message_id ORDER BY id LIMIT 1
        ) e ON e.channel_id = v.id
        WHERE v.account_id = mark.account_id AND v.name = mark.channel;
        outcomes := outcomes || CASE
            WHEN NOT FOUND THEN 'no_channel' WHEN target.posted IS NULL THEN 'no_message' ELSE 'moved'
        END;
        CONTINUE WHEN coalesce(target.ordinal, 0) = 0;

        IF mark.unread THEN
            UPDATE read_mark SET ordinal = target.ordinal - 1, seen = target.posted - 1
            WHERE (account_id, channel_id) = (mark.account_id, target.channel_id)
              AND ordinal >= target.ordinal;
        ELSE
            INSERT INTO read_mark AS r VALUES (
                mark.account_id, target.channel_id, target.ordinal, target.posted,
                mark.message_id, target.posted
            )
            ON CONFLICT (account_id, channel_id) DO UPDATE SET
                ordinal = greatest(r.ordinal, excluded.ordinal),
                seen = greatest(r.seen, excluded.seen),
                posted = greatest(r.posted, excluded.posted),
                message_id = CASE WHEN excluded.posted > r.posted THEN excluded.message_id ELSE r.message_id END
            WHERE excluded.ordinal > r.ordinal OR excluded.posted > r.posted;
        END IF;
        IF FOUND THEN
            INSERT INTO event (kind, channel_id, account_id) VALUES ('read', target.channel_id, mark.account_id);
        END IF;
    END LOOP;
    RETURN outcomes;
END $$;
