// The command that measures a comparison's worst slowdown again.
import type { Comparison } from "../../engine/formats/comparison.ts";
import { quotedSelectorOf } from "../../engine/formats/report.ts";
import { textsOf } from "../bench/commands.ts";
import type { Recipe, Wanted } from "./sides/prepare.ts";
import type { Revision } from "./sides/revision.ts";

/** The summary is posted where others read it, and such a command may hold a token or a password. */
const MAY_HOLD_SECRET = /=|:\/\/|token|passw|secret|auth|key/i;

function quoted(word: string): string {
  return /^[\w./,=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function reproduceCommand(
  { results }: Comparison,
  revisions: Revision[],
  { files, selection, commands }: Wanted,
  recipe: Recipe,
): string | undefined {
  const worst = results.find(({ verdict, allowed }) => verdict === "worse" && !allowed);
  if (worst === undefined) return undefined;
  const isCommand = textsOf(commands).length > 0;
  const shown = (command: string | undefined): string[] =>
    command === undefined ? [] : [MAY_HOLD_SECRET.test(command) ? "YOUR COMMAND" : command];
  const flags: Record<string, (string | undefined)[]> = {
    "--file": files,
    "--install": shown(recipe.install),
    "--setup": shown(recipe.setup),
    "--exec": commands.exec.flatMap(shown),
    "--serve": shown(commands.service?.command),
    "--from": [commands.service?.from?.path],
    "--results": [commands.results],
    "--better": [commands.better],
    "-p": isCommand ? [] : Object.entries(worst.params).map(([name, value]) => `${name}=${value}`),
    "-bm": selection.modes ? [worst.mode] : [],
    "-prof": selection.profiler ? ["gc"] : [],
    "--node-args": selection.nodeArgs ?? [],
  };
  const names = revisions.flatMap(({ kind, name, commit }) =>
    kind === "working tree" ? [] : [commit?.slice(0, 10) ?? name],
  );
  const given = Object.entries(flags).flatMap(([flag, values]) =>
    values.flatMap((value) => (value === undefined ? [] : [flag, value])),
  );
  const selector = isCommand ? "" : ` --benchmark ${quotedSelectorOf(worst.benchmark)} --explain`;
  return `weir compare ${[...names, ...given].map(quoted).join(" ")}${selector}`;
}
