"""Where Redis is, in a form that shows no password when it is printed."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from shapeyard.errors import ShapeyardError

_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs")


@dataclass(frozen=True)
class RedisAddress:
    """One way to log in to a Redis."""

    #: Scheme, host, port and database.
    public: str
    #: The same with the user and the password, quoted.
    url: str = field(repr=False)
    #: redis-py's TLS arguments; none for plain TCP.
    tls: dict[str, str | bool]
    database: int

    @classmethod
    def readings(cls, text: str) -> list[RedisAddress]:
        """Read a URL as people type it: the password may hold `/`, `@`, `#`, `?` or `%` unquoted.

        The first address takes the password as it stands. Where it holds something like `%41`, a
        second one takes it as quoted.
        """
        # Quotes nothing, since any part of a malformed URL may be the password.
        malformed = ShapeyardError(
            "the Redis URL must look like redis://:PASSWORD@HOST:PORT/0, or "
            f"rediss://:PASSWORD@HOST:PORT/0?OPTION=VALUE with any of {', '.join(_TLS_OPTIONS)}"
        )
        scheme, _, rest = text.strip().partition("://")
        credentials, at, location = rest.rpartition("@")
        try:
            parts = urlsplit("//" + location)
            host, port, database = parts.hostname, parts.port, int(parts.path.strip("/") or 0)
        except ValueError:
            raise malformed from None
        options = dict(parse_qsl(parts.query))
        allowed = {"redis": (), "rediss": _TLS_OPTIONS}.get(scheme)
        if allowed is None or not host or options.keys() - set(allowed):
            raise malformed

        tls: dict[str, str | bool] = {}
        if scheme == "rediss":
            # Stated here because Celery's own default is to trust any certificate.
            checks = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
            if checks not in ("required", "none"):
                raise ShapeyardError("ssl_cert_reqs in the Redis URL must be required or none")
            tls = {**options, "ssl_cert_reqs": checks, "ssl_check_hostname": checks == "required"}
        place = f"{f'[{host}]' if ':' in host else host}:{port or 6379}/{database}"
        parts_typed = credentials.split(":", 1)
        logins = dict.fromkeys(
            ":".join(quote(read(part), safe="") for part in parts_typed) for read in (str, unquote)
        )
        public = f"{scheme}://{place}"
        return [cls(public, f"{scheme}://{login}{at}{place}", tls, database) for login in logins]
