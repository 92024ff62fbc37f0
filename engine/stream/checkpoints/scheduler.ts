import { nowUs } from "../../runtime/clock.ts";

/** Runs tasks when they fall due, earliest first, on the thread that made it and from one timer. */
export class Scheduler {
  readonly #queue: { dueUs: number; task: () => void }[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** Returns the function that cancels it. */
  at(dueUs: number, task: () => void): () => void {
    const entry = { dueUs, task };
    this.#queue.splice(this.#queue.findLastIndex((other) => other.dueUs <= dueUs) + 1, 0, entry);
    if (this.#queue[0] === entry) this.#arm();
    return () => {
      if (this.#queue.includes(entry)) this.#queue.splice(this.#queue.indexOf(entry), 1);
      this.#arm();
    };
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (this.#queue.length === 0) return;
    this.#timer = setTimeout(
      () => this.#runDue(),
      Math.min(2 ** 31 - 1, Math.max(1, Math.ceil((this.#queue[0].dueUs - nowUs()) / 1000))),
    );
  }

  /** Only what was due on entry, so that tasks which fall due as fast as they run cannot shut the event loop out. */
  #runDue(): void {
    for (const atUs = nowUs(); this.#queue[0]?.dueUs <= atUs; ) this.#queue.shift()?.task();
    this.#arm();
  }
}
