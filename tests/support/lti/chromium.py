"""Chromium with third-party cookies blocked and a WAV file as its microphone."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_FLAGS = (
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
    "--test-third-party-cookie-phaseout",
    # Replaces Playwright's default list, which disables the storage partitioning that users' browsers have.
    "--disable-features=Translate,MediaRouter",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
)


@contextmanager
def launch_chromium(executable_path, profile_directory, microphone_path):
    """Yield a Playwright browser context."""
    preferences_path = profile_directory / "Default" / "Preferences"
    preferences_path.parent.mkdir(parents=True)
    preferences_path.write_text(json.dumps({"profile": {"cookie_controls_mode": 1}}))
    flags = [*_FLAGS, f"--use-file-for-fake-audio-capture={microphone_path}%noloop"]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile_directory, executable_path=executable_path, args=flags, ignore_https_errors=True
        )
        context.set_default_timeout(90_000)
        yield context
        context.close()


def open_in_frame(page, lms, url, **options):
    """Open `url` in an iframe of a page of `lms`, and return the frame locator."""
    page.goto(lms.build_frame_url(url, **options))
    return page.frame_locator("[name=tool]")


def wait_for_scripts(frame):
    """Wait until `frame` shows an authenticated page whose scripts have loaded, and return `frame`."""
    frame.locator("[name=saywell-tab]").evaluate("() => import('/lti/static/lti.js').then(() => {})")
    return frame
