"""The services that the LTI views and the grade sender share."""

from saywell.application import Application
from saywell.store.lti.platforms import PlatformRepository
from saywell.store.lti.sessions import SessionRepository
from saywell.store.lti.tickets import TicketRepository
from saywell.store.telegram import TelegramBotRepository
from saywell_adapters.lti.http_client import PlatformHttpClient
from saywell_adapters.lti.platform_keys import PlatformKeyCache
from saywell_adapters.lti.services import PlatformServices
from saywell_adapters.lti.signing_keys import SigningKeyStore
from saywell_adapters.lti.urls import ToolUrls


class LtiTool:
    def __init__(self, application: Application) -> None:
        self.settings = application.settings
        self.coach = application.coach
        self.classroom = application.classroom

        database = application.store.database
        self.platforms = PlatformRepository(database)
        self.tickets = TicketRepository(database)
        self.sessions = SessionRepository(database, idle_minutes=self.settings.lti.idle_minutes)
        self.telegram_bots = TelegramBotRepository(database)

        self.urls = ToolUrls(self.settings)
        self.signing_keys = SigningKeyStore(self.settings.data_dir)
        self.http_client = PlatformHttpClient(self.settings)
        self.platform_keys = PlatformKeyCache(self.http_client)
        self.services = PlatformServices(self.signing_keys, self.http_client, self.urls)
