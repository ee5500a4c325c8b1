from concurrent.futures import ThreadPoolExecutor


def hold(person, path, *, wait=20, etag=None, **params):
    """Starts a held GET, and gives the future of its response."""
    headers = {"Prefer": f"wait={wait}"} | ({"If-None-Match": etag} if etag else {})
    thread = ThreadPoolExecutor(1)
    future = thread.submit(person.get, path, params=params, headers=headers)
    thread.shutdown(wait=False)
    return future
