import { join } from "node:path";
import type { RunCaller } from "../../engine/base/caller.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { ProfileMode, ProfileSummary } from "../../engine/formats/diagnostic.ts";
import { labelOf } from "../../engine/formats/report.ts";
import type { Samples } from "../../engine/formats/samples.ts";
import { withSources } from "../../engine/harness/profile/profile_sources.ts";
import { flamePage } from "../../reports/documents/exports/flame_page.ts";
import { joinedRecording, toCollapsed, toSpeedscope } from "../../reports/documents/exports/profile_formats.ts";
import { stacksOf } from "../../reports/profile/stacks.ts";
import { summarise } from "../../reports/profile/summary.ts";

const MAX_NAME_LENGTH = 80;

const REVERSED =
  "Reversed: the top row has each function's own time, with its callers below. The Self and Total figures of this viewer do not apply to reversed stacks.";

/** A long name ends after the last word that fits. */
export function fileName(text: string): string {
  const name = text.replace(/[^\w.=]+/g, "_").replace(/^[_.]|_$/g, "");
  if (name.length <= MAX_NAME_LENGTH) return name;
  return name.slice(0, MAX_NAME_LENGTH + 1).replace(/(?<=.)[_.][^_.]*$/, "");
}

/** Writes the raw recording of each thread, and the stacks and graphs if there are any. `prefix` keeps profiles apart. */
export async function saveProfile(
  folder: string,
  prefix: string,
  identity: Pick<ProfileSummary, "benchmark" | "params">,
  samples: Samples,
  mode: ProfileMode,
  keepText: RunCaller["keepText"],
): Promise<ProfileSummary> {
  const all = stacksOf(withSources(samples).takes, mode, process.cwd());
  const summary = summarise(all, samples, mode);
  const stacks = all.filter(({ frames }) => frames.length > 0);
  const title = `${labelOf(identity)}: ${mode}`;
  const contents = new Map<string, string>();
  for (const [thread, takes] of groupBy(samples.takes, (take) => take.thread)) {
    const name = `${contents.size}-${fileName(thread)}.${mode === "gc" ? "heap" : "cpu"}profile`;
    contents.set(name, JSON.stringify(joinedRecording(takes.map(({ tree }) => tree))));
  }
  if (summary.samples > 0) {
    const forward = toSpeedscope(title, stacks, summary.unit);
    contents.set("speedscope.json", JSON.stringify(forward));
    contents.set("collapsed", toCollapsed(stacks, summary.unit));
    contents.set("flame-forward.html", flamePage(title, forward));
    contents.set(
      "flame-reverse.html",
      flamePage(title, toSpeedscope(`${title}, reversed`, stacks, summary.unit, true), REVERSED),
    );
  }
  const files = [...contents.keys()].map((name) => `${prefix}${fileName(labelOf(identity))}.${name}`);
  await Promise.all([...contents.values()].map((content, at) => keepText(join(folder, files[at]), content)));
  return { ...identity, ...summary, files };
}
