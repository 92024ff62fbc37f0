// Checks what a benchmark file declares, so that a misspelt option is refused rather than ignored.
import * as v from "valibot";
import { NS_PER_TIME_UNIT } from "../../base/quantity.ts";
import type { Mode } from "./definition.ts";

export const MODE_NAMES: Record<string, Mode> = {
  thrpt: "thrpt",
  throughput: "thrpt",
  avgt: "avgt",
  average: "avgt",
  averagetime: "avgt",
  sample: "sample",
  sampletime: "sample",
  ss: "ss",
  single_shot: "ss",
  singleshottime: "ss",
};

/** "ms", "ops/ms" and "ns/row" each have a time, and may have the thing that is counted. */
export function splitUnit(unit: string): { time: string | undefined; noun: string | undefined } {
  const parts = unit.replace("µ", "u").split("/");
  const time = parts.length <= 2 ? parts.findLast((part) => Object.hasOwn(NS_PER_TIME_UNIT, part)) : undefined;
  return { time, noun: parts.find((part) => part !== time) };
}

const hook = v.literal("function", "it must be a function");
const whole = (least: number) => {
  const message = `it must be a whole number of ${least} or more`;
  return v.optional(v.pipe(v.number(message), v.integer(message), v.minValue(least, message)));
};
const amount = v.pipe(v.number("it must be a number"), v.minValue(0, "it must be 0 or more"));
const value = v.union([v.string(), v.number(), v.boolean()], "a value must be text, a number or a boolean");
const lists = v.optional(
  v.record(
    v.string(),
    v.pipe(v.array(value, "it must be a list, such as [8, 64]"), v.nonEmpty("it must have a value")),
  ),
);
const range = v.strictObject({
  min: v.optional(v.number()),
  max: v.optional(v.number()),
  whole: v.optional(v.boolean()),
});

const entries = {
  run: hook,
  setup: v.optional(hook),
  beforeEach: v.optional(hook),
  check: v.optional(hook),
  teardown: v.optional(hook),
  params: lists,
  shortParams: lists,
  limits: v.optional(v.record(v.string(), v.union([v.array(v.string()), range]))),
  short: v.optional(v.boolean()),
  mode: v.optional(v.picklist(Object.keys(MODE_NAMES), "it must be thrpt, avgt, sample or ss")),
  unit: v.optional(
    v.pipe(
      v.string(),
      v.check((unit) => splitUnit(unit).time !== undefined, 'it must be ns, us, ms, s or min, or such as "rows/s"'),
    ),
  ),
  operationsPerInvocation: v.optional(v.union([amount, hook], "it must be a number or a function")),
  nodeArgs: v.optional(v.array(v.string(), "it must be a list of flags")),
  threshold: v.optional(amount),
  background: v.optional(v.boolean()),
  forks: whole(1),
  warmupIterations: whole(0),
  iterations: whole(1),
  warmupTimeMs: v.optional(amount),
  iterationTimeMs: v.optional(amount),
  timeoutMs: v.optional(amount),
};

const schema = v.strictObject(entries, ({ expected }) =>
  expected === "never" ? `there is no such option. Options: ${Object.keys(entries).join(", ")}` : "it is missing",
);

/** What is wrong with a benchmark's declaration, if anything. */
export function faultOf(name: unknown, options: unknown): string | undefined {
  if (typeof name !== "string" || name === "" || typeof options !== "object" || options === null) {
    return 'it needs a name and a definition, as in benchmark("Json.decode", { run: () => JSON.parse(text) })';
  }
  const issue = v.safeParse(schema, options).issues?.[0];
  return issue && `${v.getDotPath(issue)}: ${issue.message}`;
}
