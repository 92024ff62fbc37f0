export type Step = () => unknown;

/** Runs steps one after another, and at once until one gives a promise. With `isSync`, it waits for none. */
export function inOrder(steps: Step[], isSync: boolean): Promise<void> | undefined {
  for (const [at, step] of steps.entries()) {
    const result = step();
    if (typeof Object(result).then !== "function") continue;
    const promise = Promise.resolve(result);
    if (!isSync) return promise.then(() => inOrder(steps.slice(at + 1), false));
    promise.catch(() => {});
  }
  return undefined;
}
