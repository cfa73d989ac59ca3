"""Who may use the page: whoever has its token, from the page itself, at a loopback address."""

import re
import secrets

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

# Any port, since SSH may forward another. Other names could be a web site's, rebound to this machine.
LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def protect(app: Flask, token: str, ticket: str | None = None) -> None:
    """The token travels in the address. A cookie would also be sent to every other port of the machine.

    A ``ticket`` leads to the token once. It is for a browser's command line, which other users can read.
    """

    @app.before_request
    def check() -> ResponseReturnValue | None:
        nonlocal ticket
        host = request.headers.get("Host", "")
        if not LOCAL_HOST.fullmatch(host):
            abort(403, "This page answers only at localhost or 127.0.0.1.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This page takes no requests from other sites.")
        if (offered := ticket) and _equal(request.args.get("ticket", ""), offered):
            ticket = None
            return redirect(f"/?token={token}")
        given = (request.view_args or {}).get("token") or request.args.get("token", "")
        if request.endpoint != "static" and not _equal(given, token):
            abort(403, "Open the whole address that `texseg label` printed, with its token.")
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response
