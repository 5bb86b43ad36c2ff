// Keeps the unsaved `data-preserve-value` fields of a `data-draft` form while other students are shown, and
// across reloads. Each field is kept with its `base_` field, so that the server can still detect a conflict.

const drafts = new Map();

function readDraft(key) {
  try {
    return drafts.get(key) ?? JSON.parse(sessionStorage.getItem(`draft-${key}`)) ?? {};
  } catch {
    return {}; // The frame is denied storage.
  }
}

function writeDraft(key, values) {
  drafts.set(key, values);
  try {
    if (Object.keys(values).length) sessionStorage.setItem(`draft-${key}`, JSON.stringify(values));
    else sessionStorage.removeItem(`draft-${key}`);
  } catch {
    // The draft then lasts until the page is unloaded.
  }
}

export function saveDraft(form) {
  const values = {};
  for (const { name, value, defaultValue } of form.querySelectorAll("[data-preserve-value]")) {
    if (value !== defaultValue) Object.assign(values, { [name]: value, [`base_${name}`]: form.elements[`base_${name}`].value });
  }
  writeDraft(form.dataset.draft, values);
  form.toggleAttribute("data-unsaved", Object.keys(values).length > 0);
}

export function restoreDraft(form) {
  for (const [name, value] of Object.entries(readDraft(form.dataset.draft))) form.elements[name].value = value;
  saveDraft(form);
}

export function deleteDraft(form) {
  writeDraft(form.dataset.draft, {});
}
