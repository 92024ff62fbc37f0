// A module that keeps its `fetch` to itself can hide that the replies fail, or that their bodies are still on their way.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { type Doubt, doubt } from "../base/doubt.ts";

export class OwnFetches {
  #refused = 0;
  #unreadBodies = 0;
  readonly #rows = { done: 0, early: 0 };
  readonly #listeners: Record<string, (message: unknown) => void>;

  constructor() {
    const reading = new WeakSet<object>();
    const end = (message: unknown): void => {
      if (reading.delete(Object(message).request)) this.#unreadBodies--;
    };
    this.#listeners = {
      "undici:request:headers": (message) => {
        const { request, response } = Object(message);
        if (response.statusCode >= 400) this.#refused++;
        if (!reading.has(request)) this.#unreadBodies++;
        reading.add(request);
      },
      "undici:request:trailers": end,
      "undici:request:error": end,
    };
    for (const [name, listener] of Object.entries(this.#listeners)) subscribe(name, listener);
  }

  /** A row has ended, and so many others are still open. */
  ended(hasFailed: boolean, openRows: number): void {
    if (hasFailed) this.#refused = Math.max(0, this.#refused - 1);
    else this.#rows.done++;
    if (!hasFailed && this.#unreadBodies > openRows) this.#rows.early++;
  }

  /** A module may well expect some refusals, and try again. */
  warnings(): Doubt[] {
    const { done, early } = this.#rows;
    if (done > 0 && this.#refused > done / 2) return [doubt("unseen_replies", "had a status of 400 or more")];
    return early > done / 2 ? [doubt("unseen_replies", "were still on their way")] : [];
  }

  close(): void {
    for (const [name, listener] of Object.entries(this.#listeners)) unsubscribe(name, listener);
  }
}
