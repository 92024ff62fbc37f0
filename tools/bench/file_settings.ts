// How each benchmark file is run by its package's script and by vitest's configuration.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { doubt } from "../../engine/base/doubt.ts";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { ancestorsOf, isInside } from "../../engine/base/paths.ts";
import { isForVitest, mayNeedAdapters } from "../../engine/harness/adapters/libraries.ts";
import type { Catalogue } from "../../engine/harness/define/discover.ts";
import type { Origin, Setting } from "../../engine/harness/define/side.ts";
import type { VitestAnswer, VitestProject, VitestQuestion } from "../../engine/harness/define/vitest_config.ts";
import { startNode } from "../../engine/runtime/process.ts";
import { type BenchScript, benchScriptsOf } from "./bench_scripts.ts";

/** In the order in which vitest looks for them. */
const CONFIGS = ["vitest.config", "vite.config"].flatMap((name) =>
  ["ts", "mts", "cts", "js", "mjs", "cjs"].map((extension) => `${name}.${extension}`),
);
const ANSWER_MS = 120_000;

function foldersAbove(file: string): string[] {
  const folders = ancestorsOf(dirname(file));
  const top = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  return top < 0 ? folders : folders.slice(0, top + 1);
}

function configAbove(file: string): string | undefined {
  const places = foldersAbove(file).flatMap((folder) => CONFIGS.map((name) => join(folder, name)));
  return places.find(existsSync);
}

/** The command of a script that runs the file. */
function scriptOf(file: string, isVitests: boolean): BenchScript | undefined {
  const runs = ({ files, vitest }: BenchScript): boolean =>
    vitest ? isVitests && isInside(vitest.root ?? "/", file) : files.includes(file);
  return foldersAbove(file).flatMap(benchScriptsOf).find(runs);
}

async function askVitest(question: VitestQuestion, { env }: Setting, signal: AbortSignal): Promise<VitestProject[]> {
  const program = new URL("../../engine/harness/define/vitest_config.ts", import.meta.url);
  const child = await startNode(program, { cwd: question.root, env, args: [JSON.stringify(question)] });
  const stop = (): unknown => child.stop();
  const end = AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]);
  end.addEventListener("abort", stop);
  const answer = await new Promise<VitestAnswer>((resolve) => {
    child.process.on("message", resolve);
    void child.exited.then(() =>
      resolve({ refusal: child.outputTail().trim().slice(-500) || "vitest gave no answer" }),
    );
  });
  end.removeEventListener("abort", stop);
  await child.stop();
  signal.throwIfAborted();
  if ("projects" in answer) return answer.projects;
  const path = relative(question.root, question.config);
  throw new InputError(
    `Cannot use ${path}: ${answer.refusal}\nMake "vitest bench" work here, with the project's packages installed.`,
  );
}

interface Placed {
  origin: Origin & { setting: Setting };
  question?: VitestQuestion;
}

function placed(folder: string, file: string, isVitests: boolean): Placed {
  const script = scriptOf(file, isVitests);
  // What the user has set comes first.
  const env = Object.fromEntries(Object.entries(script?.env ?? {}).filter(([name]) => !(name in process.env)));
  const origin = { folder, file, line: 1, setting: { env, nodeArgs: script?.nodeArgs ?? [] } };
  const config = isVitests ? (script?.vitest?.config ?? configAbove(file)) : undefined;
  if (config === undefined) return { origin };
  const scriptsFolder =
    script?.vitest?.config && foldersAbove(config).find((one) => existsSync(join(one, "package.json")));
  return { origin, question: { config, root: script?.vitest?.root ?? (scriptsFolder || dirname(config)), from: file } };
}

/** Unless the user has named the files, vitest's `benchmark.include` and `exclude` decide which of its own are run. */
export async function originsOf(
  folder: string,
  files: string[],
  areNamed: boolean,
  signal: AbortSignal,
): Promise<{ origins: Origin[]; doubts: Catalogue["doubts"] }> {
  const all = files.map((file) => placed(folder, file, mayNeedAdapters(file) && isForVitest(file)));
  // A configuration may name files that nothing else shows to be benchmarks.
  const standIn = placed(folder, join(folder, "package.json"), true);
  const config = standIn.question?.config;
  if (!areNamed && config && /\bbenchmark\b/.test(readFileSync(config, "utf8"))) all.push(standIn);

  const origins = new Map(all.filter(({ question }) => !question).map(({ origin }) => [origin.file, origin]));
  const doubts: Catalogue["doubts"] = [];
  const asking = all.filter(({ question }) => question);
  for (const group of groupBy(asking, ({ question }) => `${question?.config} ${question?.root}`).values()) {
    const [{ origin, question }] = group;
    const projects = await askVitest(question as VitestQuestion, origin.setting, signal);
    const own = group.filter((one) => one !== standIn).map((one) => one.origin.file);
    const included = projects.flatMap((project) => project.files ?? own).filter((file) => isInside(folder, file));
    // Those under another configuration, or for another library, have their own way of being run.
    const further = included.filter((file) => !files.includes(file));
    for (const file of areNamed ? own : [...own.filter((one) => included.includes(one)), ...further]) {
      const { setting: vite, rewritten } = projects.find((project) => project.files?.includes(file)) ?? projects[0];
      origins.set(file, { ...origin, file, setting: { ...origin.setting, vite } });
      for (const [plugin, changed] of rewritten)
        doubts.push({ file, doubt: doubt("vite_plugin", plugin, relative(folder, changed)) });
    }
  }
  const order = [...new Set([...files, ...origins.keys()])];
  return { origins: order.flatMap((file) => origins.get(file) ?? []), doubts };
}
