#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { resolve } from "node:path";
import { $ } from "zx";
import { oneOf } from "../engine/base/quantity.ts";
import { PROFILE_MODES } from "../engine/formats/diagnostic.ts";
import { profileDocument } from "../reports/documents/profile_document.ts";
import { namedFiles } from "./bench/catalogue.ts";
import { positional, toggle } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { callerOf, createRunFolder, endRun } from "./cli/run_folder.ts";
import { outputFlags } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { profileFlags, profileSelectionOf } from "./flags/harness_flags.ts";
import { profileSides, sidesToProfile } from "./profile/profile_run.ts";

async function openInBrowser(page: string): Promise<void> {
  const opener = process.platform === "darwin" ? "open" : "xdg-open";
  const { ok } = await $({
    nothrow: true,
    stdio: "ignore",
    detached: true,
  })`command -v ${opener} && (${opener} ${page} &)`;
  if (!ok) progress(`No browser could be started. Open ${page}`);
}

export default defineTool(import.meta, {
  description: "Profile one benchmark in one mode, in every thread",
  examples: [
    "weir profile cpu --benchmark 'Json.decode$' --open",
    "weir profile gc --benchmark decode -- -wi 1 -i 1 -p fields=8",
  ],
  measures: true,
  args: {
    mode: positional("cpu (on a processor), wall (waiting too), lock (blocked) or gc (allocation)"),
    ...profileFlags,
    open: toggle("Open the flame graph in speedscope"),
    json: outputFlags.json,
    overwrite: outputFlags.overwrite,
  },
  async run(args, signal) {
    const mode = oneOf(...PROFILE_MODES)(args.mode, "MODE");
    const sides = await sidesToProfile(
      await namedFiles(args.file, args.builtin),
      profileSelectionOf(args),
      callerOf(signal),
    );
    const folder = await createRunFolder(`profile-${mode}`, args.output);
    const diagnostic = await profileSides(sides, mode, folder, callerOf(signal));
    await endRun({ folder, kept: {}, document: profileDocument(diagnostic), data: diagnostic }, args);
    const page = diagnostic.profiles.flatMap(({ files }) => files).find((file) => file.endsWith("forward.html"));
    if (args.open && page) await openInBrowser(resolve(folder, page));
    return { failed: diagnostic.results.some(({ failure }) => failure) };
  },
});
