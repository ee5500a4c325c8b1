/**
 * A value that tells its subscribers when it changes.
 * @template T
 */
export class Signal {
  #value;
  /** @type {Set<(value: any) => unknown>} */
  #subscribers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(next) {
    if (next === this.#value) return;
    this.#value = next;
    this.notify();
  }

  /** For a value that was changed in place. */
  notify() {
    for (const subscriber of [...this.#subscribers]) {
      if (this.#subscribers.has(subscriber)) subscriber(this.#value);
    }
  }

  /**
   * @param {(value: T) => unknown} subscriber
   * @param {AbortSignal} [life] Ends the subscription; every view has one.
   */
  subscribe(subscriber, life) {
    if (life?.aborted) return;
    this.#subscribers.add(subscriber);
    life?.addEventListener("abort", () => this.#subscribers.delete(subscriber));
  }
}

/**
 * Runs `effect` now, and again whenever one of the signals changes.
 * @param {Signal<any>[]} signals
 * @param {() => unknown} effect
 * @param {AbortSignal} [life]
 */
export function watch(signals, effect, life) {
  for (const signal of signals) signal.subscribe(effect, life);
  effect();
}
