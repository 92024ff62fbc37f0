// What the adapters share. Another library's file is a program: it declares some cases, runs them, prints, and may go
// on to more. A fork lets it go past each run with empty results, and holds it at the run that has the wanted case.
// So that case meets the state that its own library would have met.
import { EventEmitter } from "node:events";
import type { Awaitable, Definition, ParamLists, ParamValue } from "../define/definition.ts";
import { registered } from "../define/registry.ts";

export type Body = Pick<Definition, "run" | "beforeEach" | "teardown">;

export interface Case {
  /** Its groups, and then its own name. */
  path: (string | undefined)[];
  stack: string;
  params?: ParamLists;
  /** Runs its hooks. Only then is it known what kind of body it has. */
  prepare(params: Record<string, ParamValue>): Awaitable<Body>;
}

/** Thrown through a file whose run does not return a promise, to hold it there. */
export const HELD = Symbol("held by Weir");

export const script = {
  wanted: undefined as string | undefined,
  isHeld: false,
  /** The own names of the cases whose runs were skipped. */
  skipped: new Set<string>(),
  /** Cases that are declared and have not come to a run. */
  waiting: new Set<Case>(),
  /** For the user: what did not carry over. */
  notes: new Set<string>(),
  /** Says "run" at each run. */
  events: new EventEmitter(),
};

const names = new WeakMap<Case, string>();
const counts = new Map<string, number>();

export function nameOf(path: Case["path"]): string {
  const parts = path.map((part) => part?.trim()).filter(Boolean);
  return parts.join(" > ") || "anonymous";
}

export function declare(parts: Omit<Case, "stack">): Case {
  const one = { ...parts, stack: new Error().stack ?? "" };
  script.waiting.add(one);
  return one;
}

function register(one: Case): void {
  const plain = nameOf(one.path);
  const count = (counts.get(plain) ?? 0) + 1;
  counts.set(plain, count);
  const name = count === 1 ? plain : `${plain} #${count}`;
  names.set(one, name);
  const definition: Definition = {
    params: one.params,
    async setup(params) {
      Object.assign(definition, await one.prepare(params));
      return {};
    },
    run: () => {},
  };
  registered.push({ name, definition, stack: one.stack, adapted: true });
}

/** The file runs these cases. Returns whether it must now be held. */
export function comesToRun(cases: Case[]): boolean {
  for (const one of cases) {
    script.waiting.delete(one);
    script.skipped.add(nameOf(one.path.slice(-1)));
    if (!names.has(one)) register(one);
    script.isHeld ||= names.get(one) === script.wanted;
  }
  script.events.emit("run");
  return script.isHeld;
}

export function runAsync<Results>(cases: Case[], results: Results): Promise<Results> {
  return comesToRun(cases) ? new Promise(() => {}) : Promise.resolve(results);
}

export function runSync(cases: Case[]): void {
  if (comesToRun(cases)) throw HELD;
}

export function refusal(what: string, remedy: string): Error {
  return new Error(`${what} does not carry over to Weir. ${remedy}`);
}

/** A library's statistics, with nothing measured. */
export function unmeasured(keys: string): Record<string, unknown> {
  return { ...Object.fromEntries(keys.split(" ").map((key) => [key, Number.NaN])), samples: [] };
}
