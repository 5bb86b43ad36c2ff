// Binds a launch to the browser that initiated it, in a frame that may have no cookies. At login, this saves
// a proof in sessionStorage and in LTI platform storage; at launch, it retrieves the proof and posts it.

const { proofKey, storageFrame, platformOrigin, proof, authorizationUrl } = document.body.dataset;
const PLATFORM_TIMEOUT_MS = 2000;

/**
 * Send a platform storage message and resolve to the response, or to null on an error or a timeout.
 * Messages are exchanged only with the origin of the platform's authorization endpoint.
 */
function requestPlatformStorage(subject, value) {
  return new Promise((resolve) => {
    const messageId = `${proofKey}-${subject}`;
    addEventListener("message", ({ origin, data }) => {
      if (origin === platformOrigin && data?.message_id === messageId && data.subject === `${subject}.response`) {
        resolve(data.error ? null : data);
      }
    });
    setTimeout(resolve, PLATFORM_TIMEOUT_MS, null);
    try {
      const platformWindow = parent === window ? opener : parent;
      const target = storageFrame === "_parent" ? platformWindow : platformWindow.frames[storageFrame];
      target.postMessage({ subject, message_id: messageId, key: proofKey, value }, platformOrigin);
    } catch {
      resolve(null); // The storage frame does not exist.
    }
  });
}

/** Return the result of `action`, or null if it throws, as storage access does where a frame is denied it. */
function tryStorageAccess(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/** Save the proof and navigate to the authorization URL. Return false if no storage is available. */
async function saveProofAndRedirect() {
  const isInSessionStorage = tryStorageAccess(() => (sessionStorage.setItem(proofKey, proof), true));
  const isInPlatformStorage = storageFrame && (await requestPlatformStorage("lti.put_data", proof));
  if (!(isInSessionStorage || isInPlatformStorage || tryStorageAccess(() => document.cookie.includes(proofKey)))) return false;
  location.replace(authorizationUrl);
  return true;
}

/** Post the launch form with the saved proof. Return false if the proof is not found. */
async function submitSavedProof() {
  const savedProof =
    tryStorageAccess(() => sessionStorage.getItem(proofKey)) ||
    (storageFrame && (await requestPlatformStorage("lti.get_data"))?.value);
  if (!savedProof) return false;
  tryStorageAccess(() => sessionStorage.removeItem(proofKey));
  document.forms[0].elements.proof.value = savedProof;
  document.forms[0].submit();
  return true;
}

if (!(await (authorizationUrl ? saveProofAndRedirect() : submitSavedProof()))) {
  document.getElementById("waiting").hidden = true;
  document.getElementById("blocked").hidden = false;
}
