import * as v from "valibot";
import { header } from "./stored.ts";

/** manifest.json. It is written last, so a checkpoint without one was never complete. */
export const manifestSchema = v.object({
  ...header("checkpoint", 1),
  id: v.number(),
  job: v.string(),
  /** Of all in the job that decides its output and the layout of its state. */
  fingerprint: v.string(),
  /** The SHA-256 of each file beside it. */
  files: v.record(v.pipe(v.string(), v.regex(/^task-[\d.]+$/)), v.string()),
});

export type Manifest = v.InferOutput<typeof manifestSchema>;
