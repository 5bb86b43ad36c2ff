// Progressive enhancement of the tool's pages. Links and forms with `data-swap` load without a reload, which
// preserves scroll position, focus and unsaved input. Elements with `data-live` are refreshed by polling.

import { deleteDraft, restoreDraft, saveDraft } from "./drafts.js";
import { stopPlayback, togglePlayback } from "/static/player.js";
import { mountWidgets } from "/static/practice.js";
import { fetchJson, messages, showError } from "/static/server.js";

const POLL_DELAYS_MS = [1000, 1000, 2000, 4000, 8000];
const MAX_POLL_DELAY_MS = 15000;

const main = document.querySelector("main");
let pollTimer;
// Incremented by each navigation, so that a late response never replaces a newer one.
let latestNavigationId = 0;

/**
 * GET `url` or, with a `body`, POST to it. Throws an Error with a user-facing message on failure, and with
 * the form `fields` to update after an edit conflict.
 */
async function sendRequest(url, body, headers = {}) {
  // With this Accept header errors are returned as JSON; pages are still returned as HTML.
  const options = { method: body ? "POST" : "GET", body, headers: { Accept: "application/json", ...headers } };
  const response = await fetch(url, options).catch(() => null);
  if (response?.ok) return response;
  const failure = await response?.json().catch(() => null);
  throw Object.assign(new Error(failure?.error ?? messages.offline), { fields: failure?.fields });
}

/** Resolve to [parsed document, response]. */
async function fetchDocument(url, body, headers) {
  const response = await sendRequest(url, body, headers);
  return [new DOMParser().parseFromString(await response.text(), "text/html"), response];
}

function getSelectedStudentId() {
  return main.querySelector("[data-student]")?.dataset.student;
}

/** Find the counterpart of a replaced `element`, by id or else by button value. */
function findReplacement(element) {
  const buttons = [...main.querySelectorAll("button:not([hidden])")];
  return document.getElementById(element.id) ?? (element.value && buttons.find((button) => button.value === element.value));
}

/** Replace the content of <main> with the response. The draft of `submittedForm` is deleted. */
async function swapMain(url, body, submittedForm) {
  const navigationId = ++latestNavigationId;
  const [newDocument, response] = await fetchDocument(url, body);
  if (submittedForm?.dataset.draft) deleteDraft(submittedForm);
  if (navigationId !== latestNavigationId) return;

  const previousStudentId = getSelectedStudentId();
  const focusedElement = document.activeElement;
  const listScrollTop = main.querySelector(".list")?.scrollTop;
  const openDetails = [...main.querySelectorAll("details[id][open]")];

  stopPlayback();
  main.className = newDocument.querySelector("main").className;
  main.replaceChildren(...newDocument.querySelector("main").children);
  if (response.redirected || !body) history.replaceState(null, "", response.url);

  main.querySelector(".list")?.scrollTo(0, listScrollTop);
  if (getSelectedStudentId() === previousStudentId) {
    for (const { id } of openDetails) document.getElementById(id)?.setAttribute("open", "");
    (findReplacement(focusedElement) || main.querySelector("[data-initial-focus]"))?.focus({ preventScroll: true });
  } else {
    main.querySelector("[data-initial-focus]")?.focus();
  }
  main.querySelector("[data-error]")?.focus();
  mountWidgets(main);
  initializePage();
}

/** Return whether polling should replace `element`. One that has a `data-revision` holds state of its own. */
function isReplaceable(element, newElement) {
  if (element.matches("[data-confirming], :has([data-confirming])")) return false;
  if (!element.dataset.revision) return !newElement.isEqualNode(element);
  const isInUse = element.matches("[data-unsaved], :has(.playing, .loading, :is(input, textarea):focus)");
  return newElement.dataset.revision !== element.dataset.revision && !isInUse;
}

/** Replace the `data-live` elements that have changed, and schedule the next poll. */
async function refreshLiveElements(pollCount = 0) {
  const navigationId = latestNavigationId;
  // With this header, the request does not restart the session's idle timeout.
  const [newDocument] = await fetchDocument(location.href, undefined, { "X-Poll": "1" }).catch(() => []);
  if (navigationId !== latestNavigationId) return;
  for (const element of main.querySelectorAll("[data-live]")) {
    const newElement = newDocument?.getElementById(element.id);
    if (newElement && isReplaceable(element, newElement)) element.replaceWith(newElement);
  }
  schedulePoll(pollCount + 1);
}

/** Poll with backoff while the page is visible and has a `data-poll` element. */
function schedulePoll(pollCount) {
  clearTimeout(pollTimer);
  if (document.hidden || !main.querySelector("[data-poll]")) return;
  pollTimer = setTimeout(refreshLiveElements, POLL_DELAYS_MS[pollCount] ?? MAX_POLL_DELAY_MS, pollCount);
}

/** Have the server read the platform's roster and gradebook, and show any changes. */
function syncWithPlatform() {
  const form = main.querySelector("[data-sync]");
  if (!form || document.hidden) return;
  sendRequest(form.getAttribute("action"), new URLSearchParams({ action: "sync" })).then((response) => {
    // Polling requests the page's own URL, which must therefore say whether the gradebook could be read.
    const url = new URL(location);
    url.searchParams.delete("gradebook_error");
    if (new URL(response.url).searchParams.has("gradebook_error")) url.searchParams.set("gradebook_error", 1);
    history.replaceState(null, "", url);
    schedulePoll(0);
  }, () => {});
}

function initializePage() {
  main.querySelector("[data-auto-submit]")?.submit();
  if (main.querySelector("[data-registered]")) (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
  main.querySelectorAll("[data-draft]").forEach(restoreDraft);
  main.querySelectorAll("[data-countdown]").forEach(startCountdown);
  main.querySelectorAll("[data-browser-zone]").forEach(selectBrowserZone);
  schedulePoll(0);
}

function startCountdown(element) {
  const endTime = Date.now() + 1000 * element.dataset.countdown;
  const timer = setInterval(() => {
    const secondsLeft = Math.ceil((endTime - Date.now()) / 1000);
    if (secondsLeft > 0) element.firstElementChild.textContent = secondsLeft;
    else element.textContent = element.dataset.finished;
    if (secondsLeft <= 0 || !element.isConnected) clearInterval(timer);
  }, 250);
}

function selectBrowserZone(select) {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if ([...select.options].some(({ value }) => value === timeZone)) select.value = timeZone;
}

document.addEventListener("focusin", ({ target }) => target.matches("[data-select-on-focus]") && target.select());
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
});
document.addEventListener("click", ({ target }) => target.closest("[data-print]") && print());

/** Synthesize the button's `data-speak` text, cache it in `data-play`, and play it. */
async function playSynthesizedText(button) {
  const { dataset, elements } = button.form;
  const fields = new URLSearchParams({ text: button.dataset.speak, accent: elements.accent.value });
  const response = await sendRequest(dataset.speechUrl, fields);
  button.dataset.play = URL.createObjectURL(await response.blob());
  togglePlayback(button);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-swap]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  if (submitter?.dataset.confirm) {
    // Confirmation is a second click, because browsers may suppress `confirm()` in a cross-site frame.
    submitter.textContent = submitter.dataset.confirm;
    submitter.classList.remove("quiet");
    submitter.classList.add("primary");
    form.dataset.confirming = "";
    delete submitter.dataset.confirm;
    return;
  }
  const url = new URL(form.getAttribute("action"), location);
  const fields = new FormData(form, submitter);
  if (form.method === "get") url.search = new URLSearchParams(fields);
  form.ariaBusy = "true";
  try {
    await swapMain(url, form.method === "get" ? undefined : fields, form);
  } catch (error) {
    for (const [name, value] of Object.entries(error.fields ?? {})) form.elements[name].value = value;
    if (form.dataset.draft) saveDraft(form);
    showError(submitter?.hidden === false ? submitter : form, error.message);
  }
  form.ariaBusy = null;
});

// The second click of a double click would confirm the first, or press the button that has replaced it.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form button:not([type=button])")) event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) saveDraft(target.form);
});

document.addEventListener("visibilitychange", () => {
  schedulePoll(0);
  syncWithPlatform();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swap]");
  const speakButton = event.target.closest("[data-speak]:not([data-play], .loading)");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    swapMain(link.href).catch((error) => showError(link, error.message));
  } else if (speakButton) {
    speakButton.classList.add("loading");
    playSynthesizedText(speakButton).catch((error) => {
      speakButton.classList.remove("loading");
      showError(speakButton, error.message);
    });
  }
});

// Open a single-use URL in a new tab. The tab is created first, because a pop-up needs the click's activation.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-tab-url]");
  if (!button) return;
  const tab = open();
  try {
    const { url } = await fetchJson(button.dataset.tabUrl, new URLSearchParams());
    (tab ?? top).location = new URL(url, location).href;
  } catch (error) {
    tab?.close();
    showError(button, error.message);
  }
});

// The microphone was denied. In a frame, offer a link that opens the same page in a new tab.
document.addEventListener("saywell:refused", async ({ target: link }) => {
  if (top === self) return;
  try {
    const ticketUrl = document.querySelector("[name=saywell-tab]").content;
    link.href = (await fetchJson(ticketUrl, new URLSearchParams({ page: location.href }))).url;
    link.hidden = false;
  } catch (error) {
    showError(link, error.message);
  }
});

document.addEventListener("saywell:answer", () => {
  main.querySelector("[data-countdown]")?.remove();
  if (main.querySelector("#grade-summary")) refreshLiveElements();
});

initializePage();
syncWithPlatform();
