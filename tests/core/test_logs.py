import subprocess
import sys

# The secret is assembled at run time, because tracebacks quote source lines.
SCRIPT = """
import logging, threading, urllib.parse
from saywell import Settings
from saywell.logs import configure_logging

secret = "sec" + "ret"
token = "1:" + secret
configure_logging(Settings(telegram={"token": token}))
logging.getLogger("httpx").warning("GET %s", urllib.parse.quote(f"/file/bot{token}/voice"))
logging.getLogger("saywell").info("Unconfigured token: 123456789:" + secret * 6)
logging.getLogger("saywell").info("Personal link: /me/me-" + secret * 4)

def raise_error():
    raise OSError(token)

thread = threading.Thread(target=raise_error)
thread.start()
thread.join()
raise_error()
"""


def test_secrets_are_redacted_in_messages_and_tracebacks():
    log = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True).stderr
    assert (log.count("[hidden]"), log.count("Traceback"), log.count("secret")) == (5, 2, 0)
