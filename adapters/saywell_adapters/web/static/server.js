// HTTP requests and their error display. Every URL comes from the page and already includes any token.

const POLL_INTERVAL_MS = 1000;

export const messages = JSON.parse(document.body.dataset.messages);

/**
 * Sends a GET request, or a POST request if `body` is given, and returns the parsed JSON.
 * Throws an Error with a user-facing message, and with `status` if the server returned a JSON error.
 */
export async function fetchJson(url, body) {
  let response, json;
  try {
    response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { Accept: "application/json" } });
    json = await response.json();
  } catch {
    // A network error, or a proxy's HTML error page.
    throw new Error(response?.status === 413 ? messages.too_large : messages.offline);
  }
  if (!response.ok) throw Object.assign(new Error(json.error ?? messages.offline), { status: response.status });
  return json;
}

/**
 * Polls `result.url` until the status is not "pending", passing each status message and cancellation URL to `onStatus`.
 * The recording is already stored, so network and 5xx errors are retried.
 */
export async function pollResult(result, onStatus) {
  while (result.status === "pending") {
    onStatus(result.message, result.cancel_url);
    const delay = new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    try {
      result = await fetchJson(result.url);
    } catch (error) {
      if (error.status < 500) throw error;
      result = { ...result, message: error.status ? error.message : messages.reconnecting };
    }
    if (result.status === "pending") await delay;
  }
  return result;
}

/** Displays `message` below `button` until the next click. */
export function showError(button, message) {
  const alert = Object.assign(document.createElement("p"), { className: "problem", textContent: message });
  alert.setAttribute("role", "alert");
  (button.closest(".row, p") ?? button).after(alert);
  addEventListener("click", () => alert.remove(), { once: true, capture: true });
}
