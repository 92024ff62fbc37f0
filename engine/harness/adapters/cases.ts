// What the adapters share. Another library's file is a program: it declares some cases, runs them, prints, and may go
// on to more. A fork calls each earlier case once, gives the file empty results for it, and holds the file at the run
// that has the wanted case. So that case meets the state that its own library would have left.

import { EventEmitter } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { intercept } from "../../base/intercept.ts";
import type { Awaitable, Definition, ParamLists, ParamValue } from "../define/definition.ts";
import { registered } from "../define/registry.ts";
import { inOrder, type Step } from "./in_order.ts";
import { guard } from "./shadow_files.ts";

export type Body = Pick<Definition, "run" | "beforeEach" | "teardown" | "operationsPerInvocation">;

export interface Case {
  /** Its groups, and then its own name. */
  path: (string | undefined)[];
  stack: string;
  params?: ParamLists;
  /** Runs its hooks. Only then is it known what kind of body it has. */
  prepare(params: Record<string, ParamValue>): Awaitable<Body>;
  /** One call with its hooks, for a library whose run may be unable to wait for `prepare`. */
  once?: Step[];
  /** Tells the file that the case has ended. */
  ended?(): void;
}

/** Thrown through a file whose run does not return a promise, to hold it there. */
export const HELD = new Error("held by Weir");

const LONGEST_HEADING = 80;

export const script = {
  /** Undefined while the file is only listed, when no case is called. */
  wanted: undefined as string | undefined,
  isHeld: false,
  hasRun: false,
  /** Cases that are declared and have not come to a run. */
  waiting: new Set<Case>(),
  /** How many cases have each name. */
  counts: new Map<string, number>(),
  /** What was thrown after a run, and where. */
  thrown: [] as { test?: string; cause: string }[],
  /** The calls in a sample of benchmark.js, where another fork has chosen them. */
  sampleCalls: undefined as number | undefined,
  /** The line that the file last printed, unless that looks like a result. */
  heading: undefined as string | undefined,
  /** Whether what loads now is vitest's own machinery. */
  isLoadingVitest: false,
  /** For a fork that only looks. It is called before the first case, without a name, and after each. */
  endTurn: undefined as ((name: string | undefined, failed: boolean) => void) | undefined,
  /** Says "run" at each run. */
  events: new EventEmitter(),
};

const names = new WeakMap<Case, string>();
/** The cases before the wanted one in its own run. */
let earlier: Case[] = [];
/** Whether the case that was last called threw. */
let hasFailed = false;

export function nameOf(path: Case["path"]): string {
  const parts = path.map((part = "") => stripVTControlCharacters(part).trim()).filter(Boolean);
  return parts.join(" > ") || "anonymous";
}

export function declare(parts: Omit<Case, "stack">): Case {
  const one = { ...parts, stack: new Error().stack ?? "" };
  script.waiting.add(one);
  return one;
}

function noteHeading(printed: unknown): void {
  const last = stripVTControlCharacters(String(printed)).trim().split("\n").at(-1) ?? "";
  const line = last.replace(/^[\s#=*>-]+|[\s#=*:.<-]+$/g, "");
  const isResult = /NaN|undefined|ops\/s|\d\.\d+ ?[mnµu]?s\b/.test(line) || line.length > LONGEST_HEADING;
  if (/[\p{L}\d]/u.test(line)) script.heading = isResult ? undefined : line;
}

/** Runs the file's own code. Once a run is over, what it prints or writes is its empty results. */
export async function harmlessly(work: () => unknown): Promise<void> {
  const undoings = [process.stdout, process.stderr].map((stream) =>
    intercept(stream, "write", (write, [text, ...rest]) => {
      noteHeading(text);
      return write(script.hasRun ? "" : text, ...rest);
    }),
  );
  try {
    await guard.during(work);
  } finally {
    for (const undo of undoings) undo();
  }
}

/** Runs a case's steps as the benchmark's own work. A library goes on to the next case when one throws. */
export function rehearse(steps: Step[], isSync: boolean): unknown {
  if (script.wanted === undefined) return undefined;
  const end = (): void => {
    guard.pauses--;
  };
  // Its own fork reports the cause.
  const fail = (): void => {
    hasFailed = true;
    end();
  };
  guard.pauses++;
  try {
    return inOrder(steps, isSync)?.then(end, fail) ?? end();
  } catch {
    return fail();
  }
}

async function callOnce({ params = {}, prepare }: Case): Promise<void> {
  const last = Object.entries(params).map(([name, values]) => [name, values.at(-1)]);
  const { beforeEach, run, teardown } = await prepare(Object.fromEntries(last));
  const none = undefined as never;
  try {
    await beforeEach?.(none);
    await run(none, { duration() {} } as never);
  } finally {
    await teardown?.(none);
  }
}

function pass(cases: Case[], isSync: boolean): Promise<void> | undefined {
  const stepsOf = (one: Case): Step[] => [
    () => rehearse(one.once ?? [() => callOnce(one)], isSync),
    () => {
      if (script.wanted !== undefined) script.endTurn?.(names.get(one), hasFailed);
      hasFailed = false;
      one.ended?.();
    },
  ];
  return inOrder(cases.flatMap(stepsOf), isSync);
}

function register(one: Case): void {
  const plain = nameOf(one.path);
  const count = (script.counts.get(plain) ?? 0) + 1;
  script.counts.set(plain, count);
  const name = count === 1 ? plain : `${plain} #${count}`;
  names.set(one, name);
  const definition: Definition = {
    params: one.params,
    async setup(params) {
      await harmlessly(() => pass(earlier, false));
      Object.assign(definition, await one.prepare(params));
      return {};
    },
    run: () => {},
  };
  registered.push({ name, definition, stack: one.stack, adapted: true, plainName: plain, heading: script.heading });
}

/** The file runs these cases. Returns whether it must now be held. */
export function comesToRun(cases: Case[]): boolean {
  for (const [at, one] of cases.entries()) {
    script.waiting.delete(one);
    if (!names.has(one)) register(one);
    if (script.isHeld || names.get(one) !== script.wanted) continue;
    script.isHeld = true;
    earlier = cases.slice(0, at);
  }
  if (!script.hasRun) script.endTurn?.(undefined, false);
  script.hasRun = true;
  script.events.emit("run");
  return script.isHeld;
}

export async function runAsync<Results>(cases: Case[], results: Results): Promise<Results> {
  await (comesToRun(cases) ? new Promise(() => {}) : pass(cases, false));
  return results;
}

export function runSync(cases: Case[]): void {
  if (comesToRun(cases)) throw HELD;
  pass(cases, true);
}

export function refusal(what: string, remedy: string): Error {
  return new Error(`${what} does not carry over to Weir. ${remedy}`);
}

/** A library's statistics, with nothing measured. */
export function unmeasured(keys: string): Record<string, unknown> {
  return { ...Object.fromEntries(keys.split(" ").map((key) => [key, Number.NaN])), samples: [] };
}
