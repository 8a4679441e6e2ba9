// Persist values in sessionStorage, which survives a reload and is private to the tab.

/** Return whether `value` was stored. It is not if storage is disabled or its quota is exceeded. */
export function saveValue(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function loadValue(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key)) ?? {};
  } catch {
    return {};
  }
}
