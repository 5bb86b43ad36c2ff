"""Repository of registered LTI platforms."""

from typing import Annotated

from saywell.errors import SaywellError
from saywell.results import Record
from saywell.store.columns import JsonColumn, to_columns
from saywell.store.database import Database


class Platform(Record):
    """One registration. Hosted schools share an issuer, so the unique key is (`issuer`, `client_id`)."""

    id: int = 0
    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    #: The audience of access token requests, if it is not `token_url`.
    audience: str | None = None
    #: Allowed deployment ids. If empty, any deployment in a verified launch is allowed.
    deployments: Annotated[tuple[str, ...], JsonColumn] = ()
    #: The product family code, such as `moodle` or `canvas`.
    family: str = ""
    enabled: bool = True

    @property
    def site(self) -> str:
        """The value of `Course.site` for its courses."""
        return str(self.id)


class PlatformRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_all(self) -> list[Platform]:
        return self._select_records("1 ORDER BY id")

    def get(self, platform_id: int | str) -> Platform | None:
        """Return the platform, or None if it is unknown or disabled."""
        return next(iter(self._select_records("id = ? AND enabled", platform_id)), None)

    def find_by_issuer(self, issuer: str, client_id: str | None) -> Platform | None:
        """Return the single enabled match. `client_id` may be None if `issuer` has only one registration."""
        condition = "issuer = ? AND client_id = coalesce(?, client_id) AND enabled"
        matches = self._select_records(condition, issuer, client_id)
        return matches[0] if len(matches) == 1 else None

    def add(self, platform: Platform, *, replace: bool = False) -> Platform:
        """Store a registration. With `replace`, an existing one is updated and keeps its id and courses."""
        columns = to_columns(Platform, platform.model_dump(exclude={"id"}))
        query = ("issuer = ? AND client_id = ?", platform.issuer, platform.client_id)
        with self._database.transaction():
            if not (existing := self._select_records(*query)):
                self._database.insert_row("lti_platforms", **columns)
            elif replace:
                self._database.update_row("lti_platforms", existing[0].id, **columns)
            else:
                raise SaywellError("This issuer and client id are registered already.")
            return self._select_records(*query)[0]

    def set_enabled(self, platform_id: int, enabled: bool) -> None:
        if not self._select_records("id = ?", platform_id):
            raise SaywellError(f"There is no platform {platform_id}. `saywell lti list` shows them.")
        self._database.update_row("lti_platforms", platform_id, enabled=enabled)

    def _select_records(self, condition: str, *parameters: object) -> list[Platform]:
        rows = self._database.fetch_all(f"SELECT * FROM lti_platforms WHERE {condition}", *parameters)
        return [Platform(**row) for row in rows]
