export type Method = (...args: unknown[]) => unknown;

/** Puts a function between a method and its callers. Returns the function that undoes it. */
export function intercept(
  owner: object,
  name: string,
  around: (original: Method, args: unknown[]) => unknown,
): () => void {
  const original = Reflect.get(owner, name);
  if (typeof original !== "function") return () => {};
  // A proxy keeps the method's own properties.
  const apply = (target: Method, self: unknown, args: unknown[]): unknown => around(target.bind(self), args);
  Reflect.set(owner, name, new Proxy(original, { apply }));
  return () => void Reflect.set(owner, name, original);
}
