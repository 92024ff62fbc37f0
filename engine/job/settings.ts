// What a job file may say, apart from each type's own options.
import * as v from "valibot";
import { messageOf } from "../base/errors.ts";
import { parseAmount, parseDurationMs, parseSizeBytes } from "../base/quantity.ts";
import { DATE_ORDERS, TIME_UNITS } from "../tables/time_parser.ts";

export const MAX_NODES = 200;

function quantity(parse: (text: string, label: string) => number) {
  return v.pipe(
    v.union([v.string(), v.number()], "it needs a number"),
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      try {
        return parse(String(dataset.value), "it");
      } catch (thrown) {
        addIssue({ message: messageOf(thrown).replace(/\.$/, "") });
        return NEVER;
      }
    }),
  );
}

/** `50k`. */
export const amount = quantity(parseAmount);
/** `250ms` or `10s`, read as milliseconds. */
export const duration = quantity(parseDurationMs);
/** `64kb`, read as bytes. */
export const size = quantity(parseSizeBytes);
export const positiveDuration = v.pipe(duration, v.gtValue(0, "it must be above zero"));

export function whole(minimum: number, maximum: number = Number.MAX_SAFE_INTEGER) {
  const limit = maximum < Number.MAX_SAFE_INTEGER ? ` to ${maximum}` : " up";
  const message = `it needs a whole number from ${minimum}${limit}`;
  return v.pipe(amount, v.integer(message), v.minValue(minimum, message), v.maxValue(maximum, message));
}

/** YAML reads `1` and `true` as values, and they are expressions too. */
export const expressionText = v.pipe(
  v.union([v.string(), v.number(), v.boolean()], "it needs an expression. Quote one that starts with [ or {"),
  v.transform(String),
);

/** Lines of "name: value". The library's own records drop names such as "constructor". */
export function named<Item extends v.GenericSchema>(item: Item) {
  const isLines = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);
  return v.pipe(
    v.custom<object>(isLines, 'it needs lines of "name: value"'),
    v.transform((lines) => new Map(Object.entries(lines))),
    v.map(v.string(), item),
  );
}

/** One value or a list of them, read as a list. */
export function oneOrMore<Item extends v.GenericSchema>(item: Item) {
  return v.pipe(
    v.unknown(),
    v.transform((value) => (Array.isArray(value) ? value : [value])),
    v.array(item),
    v.nonEmpty("the list is empty"),
  );
}

const parallelism = whole(1, 256);
const nodes = v.optional(v.unknown());

export const checkpointSettings = v.strictObject({
  folder: v.optional(v.string()),
  /** With 0, only a client's request starts one. */
  interval: v.optional(duration, "1s"),
  /** From the end of one to the start of the next. By default, a tenth of the interval. */
  min_pause: v.optional(duration),
  timeout: v.optional(positiveDuration, "1m"),
  keep: v.optional(whole(2, 1000), 3),
});

export const jobSettings = v.strictObject({
  name: v.optional(v.string()),
  parallelism: v.optional(parallelism, 1),
  functions: v.optional(v.string()),
  observability: v.optional(v.boolean(), false),
  tracing: v.optional(v.boolean(), false),
  batch_rows: v.optional(whole(1, 65_536), 256),
  channel_rows: v.optional(whole(1, 2 ** 20), 4096),
  max_row_size: v.optional(
    v.pipe(size, v.minValue(1024, "the least is 1kb"), v.maxValue(2 ** 26, "the most is 64mb")),
    "256kb",
  ),
  checkpoints: v.optional(checkpointSettings),
  state: v.optional(v.picklist(["memory", "disk"]), "memory"),
  memory: v.optional(size),
  source: nodes,
  sources: nodes,
  operators: nodes,
  sink: nodes,
  sinks: nodes,
});

const common = {
  type: v.string(),
  name: v.optional(v.pipe(v.string(), v.regex(/^[\p{L}\d_ -]{1,64}$/u, "it needs 1 to 64 letters, digits, _ or -"))),
  parallelism: v.optional(parallelism),
};

export const sourceSettings = v.object({
  ...common,
  rate: v.optional(amount, 0),
  rows: v.optional(whole(0)),
  duration: v.optional(positiveDuration),
  event_time: v.optional(expressionText),
  date_order: v.optional(v.picklist(DATE_ORDERS)),
  time_unit: v.optional(v.picklist(TIME_UNITS)),
  max_delay: v.optional(duration),
  admission: v.optional(v.strictObject({ rate: v.optional(whole(1)), memory: v.optional(size) })),
});

/** Of operators and sinks. */
export const readerSettings = v.object({
  ...common,
  input: v.optional(oneOrMore(v.string())),
  key: v.optional(oneOrMore(expressionText)),
  own_thread: v.optional(v.boolean(), false),
});

export type JobSettings = Omit<
  v.InferOutput<typeof jobSettings>,
  "name" | "source" | "sources" | "operators" | "sink" | "sinks"
>;
export type SourceSettings = v.InferOutput<typeof sourceSettings>;
