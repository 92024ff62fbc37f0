// Stands in for mitata 0.1 and 1. Its charts, colours and forced collections are left aside.
import { kept } from "../audit/unused_work.ts";
import type { ParamValue } from "../define/definition.ts";
import { type Case, declare, runAsync, unmeasured } from "./cases.ts";
import { mitataBody, type Subject } from "./mitata_body.ts";

let groups: string[] = [];
const waiting: B[] = [];

const emptyStats = (): unknown => unmeasured("avg min max p25 p50 p75 p99 p999 ticks");

/** An argument that no flag could give, such as an object, stands as its place in the list. */
function paramOf(value: unknown, at: number): ParamValue {
  return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)
    ? (value as ParamValue)
    : `#${at + 1}`;
}

export class B {
  readonly case: Case;
  readonly #args = new Map<string, unknown[]>();

  constructor(name: string, subject: Subject) {
    const argumentOf = (key: string, param: ParamValue): unknown => {
      const values = this.#args.get(key) ?? [];
      const at = values.map(paramOf).indexOf(param);
      return at < 0 ? param : values[at];
    };
    this.case = declare({
      path: [...groups, name],
      prepare(params) {
        const args = Object.entries(params).map(([key, param]) => [key, argumentOf(key, param)]);
        return mitataBody(subject, Object.fromEntries(args));
      },
    });
  }

  args(name: string | null | unknown[] | Record<string, unknown[] | null>, values: unknown[] | null = null): this {
    let lists = typeof name === "string" ? { [name]: values } : name;
    if (lists === null || Array.isArray(lists)) lists = { x: lists };
    for (const [key, list] of Object.entries(lists)) {
      if (list) this.#args.set(key, list);
      else this.#args.delete(key);
    }
    this.case.params = Object.fromEntries([...this.#args].map(([key, list]) => [key, list.map(paramOf)]));
    return this;
  }

  range(name: string, start: number, end: number, multiplier = 8): this {
    return this.#steps(name, start, end, (value) => value * multiplier);
  }

  dense_range(name: string, start: number, end: number, step = 1): this {
    return this.#steps(name, start, end, (value) => value + step);
  }

  #steps(name: string, start: number, end: number, next: (value: number) => number): this {
    const values: number[] = [];
    for (let value = start; value < end && !values.includes(value); value = next(value)) values.push(value);
    return this.args(name, [...values, end]);
  }

  name(name: string): this {
    this.case.path = this.case.path.with(-1, name);
    return this;
  }

  run(): Promise<unknown> {
    return runAsync([this.case], trialOf(this));
  }

  gc = (): this => this;
  highlight = (): this => this;
  compact = (): this => this;
  baseline = (): this => this;
}

function trialOf(one: B): unknown {
  const run = { name: one.case.path.at(-1), args: {}, stats: emptyStats() };
  return { ...run, alias: run.name, runs: [run], style: {} };
}

export function bench(name: string | Subject, subject?: Subject): B {
  const one = typeof name === "function" ? new B(name.name, name) : new B(name, subject as Subject);
  waiting.push(one);
  return one;
}

export function group(name: string | { name?: string } | (() => unknown), declareCases?: () => unknown): unknown {
  if (typeof name === "function") return name();
  const outer = groups;
  const leave = (): void => {
    groups = outer;
  };
  groups = [...outer, (typeof name === "string" ? name : name.name) ?? ""];
  const result = declareCases?.();
  return result instanceof Promise ? result.then(leave) : leave();
}

export function run({ filter = /^/ }: { filter?: RegExp } = {}): Promise<unknown> {
  const chosen = waiting.splice(0).filter((one) => filter.test(one.case.path.at(-1) ?? ""));
  const context = { cpu: {}, noop: { fn: emptyStats(), iter: emptyStats() } };
  const cases = chosen.map((one) => one.case);
  return runAsync(cases, { context, benchmarks: chosen.map(trialOf) });
}

export function measure(subject: Subject, { args = {} }: { args?: Record<string, unknown> } = {}): Promise<unknown> {
  const one = declare({ path: [...groups, subject.name || "measure"], prepare: () => mitataBody(subject, args) });
  return runAsync([one], emptyStats());
}

export function do_not_optimize(value: unknown): void {
  kept.value = value;
}

export const flags = { compact: 1, baseline: 2 };
export { bench as baseline, group as barplot, group as boxplot, group as compact, group as lineplot, group as summary };
