"""HTTP: thin routes over the chat and the hub, and the browser client in static/."""
