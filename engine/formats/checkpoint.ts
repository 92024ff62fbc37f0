import * as v from "valibot";
import { header } from "./stored.ts";

/** manifest.json. It is written last, so a checkpoint without one was never complete. */
export const manifestSchema = v.object({
  ...header("checkpoint", 2),
  /** Both have this manifest. They differ in the tasks' states, which `checkpoints/migrate.ts` converts. */
  version: v.picklist([1, 2], (issue) => `this Weir reads versions 1 and 2, not ${issue.received}. Upgrade Weir`),
  id: v.number(),
  job: v.string(),
  /** Of all in the job that decides its output and the layout of its state. */
  fingerprint: v.string(),
  /** The SHA-256 of each file beside it. */
  files: v.record(v.pipe(v.string(), v.regex(/^task-[\d.]+$/)), v.string()),
});

export type Manifest = v.InferOutput<typeof manifestSchema>;
