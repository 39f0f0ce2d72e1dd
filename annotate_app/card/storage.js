// The browser's own storage, which outlives a visit and is shared by its tabs.

/** Browsers can refuse storage. Votes then wait in memory only. */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A random name for this browser, by which the server tells a person's devices apart. */
export function deviceName() {
  const key = "tinyrel-device";
  const name = withStorage((storage) => storage.getItem(key)) ?? randomId();
  withStorage((storage) => storage.setItem(key, name));
  return name;
}
