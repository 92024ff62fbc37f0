// profile.json: what a profile found, beside the scores that were measured under it.
import * as v from "valibot";
import { reportSchema } from "./report.ts";
import { header } from "./stored.ts";

export const PROFILE_MODES = ["cpu", "wall", "lock", "gc"] as const;
export type ProfileMode = (typeof PROFILE_MODES)[number];

const amount = v.pipe(v.number(), v.finite());
const place = { name: v.string(), file: v.nullable(v.string()), line: v.nullable(amount) };
const collectionsSchema = v.array(v.object({ kind: v.string(), count: amount, total_ms: amount }));

/** `total` and `self` are in the profile's `unit`. */
const profileSchema = v.object({
  benchmark: v.string(),
  params: v.record(v.string(), v.string()),
  unit: v.picklist(["ms", "bytes"]),
  total: amount,
  samples: amount,
  operations: amount,
  /** The harness's own part, which `total` leaves out. */
  harness: amount,
  native_threads_cpu_ms: v.nullable(amount),
  threads: v.array(v.object({ name: v.string(), total: amount, samples: amount, cpu_ms: v.nullable(amount) })),
  functions: v.array(v.object({ ...place, self: amount, total: amount, self_percent: amount, total_percent: amount })),
  lines: v.array(v.object({ ...place, self: amount })),
  /** Each stack from its innermost frame outwards. */
  waits: v.array(v.object({ thread: v.string(), stack: v.array(v.object(place)), total: amount })),
  collections: v.nullable(collectionsSchema),
  /** Beside profile.json. */
  files: v.array(v.string()),
});

export const diagnosticSchema = v.object({
  ...reportSchema.entries,
  ...header("diagnostic", 1),
  mode: v.picklist(PROFILE_MODES),
  /** The forks, iterations and times that were used. */
  settings: v.string(),
  profiles: v.array(profileSchema),
});

export type Collections = v.InferOutput<typeof collectionsSchema>;
export type ProfileSummary = v.InferOutput<typeof profileSchema>;
export type Diagnostic = v.InferOutput<typeof diagnosticSchema>;
