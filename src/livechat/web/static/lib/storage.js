/** JSON values in localStorage, under one prefix. */
export class Shelf {
  /** @param {string} name */
  constructor(name) {
    this.prefix = `livechat/${name}/`;
  }

  /** @param {string} key */
  get(key) {
    return JSON.parse(localStorage.getItem(this.prefix + key) ?? "null");
  }

  /**
   * Returns whether there was room for it.
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    try {
      localStorage.setItem(this.prefix + key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  /** @param {string} key */
  remove(key) {
    localStorage.removeItem(this.prefix + key);
  }

  keys() {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return ours.map((key) => key.slice(this.prefix.length));
  }

  /**
   * Tells of changes that other tabs make.
   * @param {(key: string, value: any) => void} listener
   */
  onChange(listener) {
    addEventListener("storage", ({ key, newValue }) => {
      if (!key?.startsWith(this.prefix)) return;
      listener(key.slice(this.prefix.length), JSON.parse(newValue ?? "null"));
    });
  }
}
