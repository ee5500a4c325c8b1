-- Who is here and who is typing. Unlogged: none of it is worth a disk flush.

-- A server process renews its lease; when it is killed, another one deletes it.
CREATE UNLOGGED TABLE lease (
    id         uuid PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- A row for each tab that has a stream, or had one a moment ago. `client` is '' if it is unnamed.
CREATE UNLOGGED TABLE presence (
    account_id integer,
    client     text,
    lease_id   uuid REFERENCES lease ON DELETE CASCADE,
    PRIMARY KEY (account_id, client, lease_id)
);

CREATE UNLOGGED TABLE idle (account_id integer PRIMARY KEY);

CREATE UNLOGGED TABLE typing (
    channel_id integer,
    account_id integer,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (channel_id, account_id)
);

CREATE INDEX pulse_of_presence ON pulse (id) WHERE kind = 'presence';

CREATE VIEW online_account AS
SELECT a.id, a.username,
       CASE WHEN EXISTS (SELECT FROM idle WHERE account_id = a.id) THEN 'idle' ELSE 'active' END AS state
FROM account a
WHERE a.active AND NOT a.hidden AND EXISTS (SELECT FROM presence WHERE account_id = a.id);

CREATE TRIGGER log AFTER INSERT OR DELETE ON presence
FOR EACH ROW EXECUTE FUNCTION stage_row('presence', '', 'account_id', 'fleeting');
CREATE TRIGGER log_presence AFTER UPDATE OF active, hidden, username OR DELETE ON account
FOR EACH ROW EXECUTE FUNCTION stage_row('presence', '', 'id', 'fleeting');
CREATE TRIGGER log AFTER INSERT OR DELETE ON idle
FOR EACH ROW EXECUTE FUNCTION stage_row('presence', '', 'account_id', 'fleeting');
CREATE TRIGGER log AFTER INSERT ON typing
FOR EACH ROW EXECUTE FUNCTION stage_row('typing', 'channel_id', 'account_id', 'fleeting');
CREATE TRIGGER log_stop AFTER DELETE ON typing FOR EACH ROW WHEN (OLD.expires_at > now())
EXECUTE FUNCTION stage_row('typing', 'channel_id', 'account_id', 'fleeting');
-- A renewal in good time wakes nobody: readers look again at the old expiry anyway.
CREATE TRIGGER log_restart AFTER UPDATE ON typing FOR EACH ROW WHEN (OLD.expires_at < now() + '1 s')
EXECUTE FUNCTION stage_row('typing', 'channel_id', 'account_id', 'fleeting');

CREATE FUNCTION expand_here() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.mentioned := array_remove(NEW.mentioned, -1) || ARRAY(
        SELECT o.id FROM online_account o JOIN membership m ON m.account_id = o.id
        WHERE m.channel_id = NEW.channel_id
    );
    RETURN NEW;
END $$;
CREATE TRIGGER expand_here BEFORE INSERT OR UPDATE ON message
FOR EACH ROW WHEN (-1 = ANY (NEW.mentioned)) EXECUTE FUNCTION expand_here();
