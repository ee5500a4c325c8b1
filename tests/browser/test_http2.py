"""Chromium puts everything on one HTTP/2 connection, so one request's end must not be another's."""

from tests.support.proxies import make_certificate

EARLY_ANSWERS_AND_MANY_REQUESTS = """
async (token) => {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch("/events?channel=general", { headers });
  const stream = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const post = async (path, body, options = { headers }) =>
    (await fetch(path, { method: "POST", body, ...options })).status;

  const large = new Blob([new Uint8Array(3_000_000)]);
  const early = [
    await post("/api/messages", large, {}),
    await post("/api/files", large, {}),
    await post("/api/nowhere", large),
    await post("/api/messages", large),
    await post("/api/channels", large),
  ];
  const many = new Set();
  for (let round = 0; round < 55; round++) {
    const ask = async (_, index) => many.add((await fetch(`/healthz?${index}`)).status);
    await Promise.all(Array.from({ length: 20 }, ask));
  }

  await post("/api/messages", JSON.stringify({ channel: "general", text: "still here" }));
  for (let text = ""; !text.includes("still here"); ) {
    const { value, done } = await stream.read();
    if (done) throw new Error("the stream ended");
    text += value;
  }
  const protocol = performance.getEntriesByType("navigation")[0].nextHopProtocol;
  return { protocol, early, many: [...many] };
}
"""


def test_a_stream_outlasts_early_answers_and_a_thousand_requests(start_server, visit, tmp_path):
    certificate, key, trust = make_certificate(tmp_path)
    server = start_server(args=["--certfile", certificate, "--keyfile", key])
    server.trust = trust
    tab = visit(server.stranger(), "/healthz", ignore_https_errors=True)

    seen = tab.page.evaluate(EARLY_ANSWERS_AND_MANY_REQUESTS, server.user().token)

    assert seen == {"protocol": "h2", "early": [401, 401, 404, 413, 413], "many": [200]}
    assert "Traceback" not in server.log
