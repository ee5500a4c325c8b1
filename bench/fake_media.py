"""Chromium with a made-up camera, microphone and screen, whose calls stay on loopback."""

FLAGS = [
    # The second of these cameras gives depth, which WebRTC cannot send; the third is ordinary.
    "--use-fake-device-for-media-stream=device-count=3",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
    "--disable-features=WebRtcHideLocalIpsWithMdns",
]
PERMISSIONS = ["microphone", "camera"]

# Keeps every connection in `connections`, and lays `rtcOptions` over its configuration.
SCRIPT = """
window.connections = [];
window.RTCPeerConnection = class extends RTCPeerConnection {
  constructor(options) {
    super({ ...options, ...window.rtcOptions });
    connections.push(this);
  }
  async addIceCandidate(given) {
    const onLoopback = given.candidate.split(" ")[4] === "127.0.0.1";
    if (onLoopback) await super.addIceCandidate(given);
  }
};
"""
