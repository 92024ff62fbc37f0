import * as v from "valibot";
import { doubtSchema, header } from "./stored.ts";

const identity = { benchmark: v.string(), params: v.record(v.string(), v.string()), metric: v.string() };

const shiftSchema = v.object({
  ...identity,
  /** Of the first point after the shift, from 0. */
  index: v.number(),
  commit: v.nullable(v.string()),
  /** The last point that is known to be before it. Any commit after that one, up to `commit`, may be the cause. */
  previous_index: v.optional(v.number()),
  previous_commit: v.nullable(v.string()),
  /** Those on which it was seen. */
  settings: v.optional(v.array(v.string())),
  /** The medians of the levels on either side or, amid a drift, their values at the shift. */
  before: v.number(),
  after: v.number(),
  /** Null for a shift from zero. */
  ratio: v.nullable(v.number()),
  /** Null where it is not known which way is better. */
  verdict: v.nullable(v.picklist(["better", "worse"])),
});

const seriesSchema = v.object({
  ...identity,
  unit: v.nullable(v.string()),
  direction: v.nullable(v.picklist(["higher", "lower"])),
  /** `setting` names the machine and runtime. Points are compared only while it stays the same. */
  points: v.array(
    v.object({
      index: v.number(),
      commit: v.nullable(v.string()),
      /** The day of its commit or run, as its file has it. */
      date: v.optional(v.string()),
      value: v.number(),
      setting: v.string(),
      reference_loop_ns: v.nullable(v.number()),
    }),
  ),
});

export const trendSchema = v.object({
  ...header("trend", 1),
  threshold_percent: v.number(),
  shifts: v.array(shiftSchema),
  /** Each runs from its previous point to its `index`, and no one commit is its cause. */
  drifts: v.optional(v.array(shiftSchema)),
  warnings: v.array(doubtSchema),
  series: v.array(seriesSchema),
});

export type Trend = v.InferOutput<typeof trendSchema>;
export type Shift = v.InferOutput<typeof shiftSchema>;
export type TrendSeries = v.InferOutput<typeof seriesSchema>;
