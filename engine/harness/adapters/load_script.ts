// Loads a file that is written for another library, as the program that it is.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../base/errors.ts";
import { builtPath } from "../../runtime/build/build_folder.ts";
import { registered } from "../define/registry.ts";
import Benchmark from "./benchmark_js.ts";
import { comesToRun, HELD, script } from "./cases.ts";
import { keepHarmless, replace } from "./harmless.ts";
import { ADAPTER_FILES } from "./libraries.ts";
import * as mitata from "./mitata.ts";
import * as tinybench from "./tinybench.ts";
import { prepareVitest } from "./vitest_api.ts";
import { hasVitestCases, runVitestCases } from "./vitest_run.ts";

/** A file that stays alive this long after a run, with no case declared, has no more. Its hooks would have ended it. */
const IDLE_MS = 3000;

const Module = createRequire(import.meta.url)("node:module");
const REQUIRED = new Map<string, unknown>(Object.entries({ tinybench, mitata, benchmark: Benchmark }));
const DYNAMIC_IMPORT = /\bimport\((["'])(tinybench|mitata|benchmark)\1\)/g;

/** The build redirects the imports of ES modules, and does not see into CommonJS. */
function adaptCommonJs(file: string): void {
  const load = Module._load;
  Module._load = (request: string, ...rest: unknown[]) => REQUIRED.get(request) ?? load(request, ...rest);
  const compile = Module.prototype._compile;
  const urlOf = (name: string): string => JSON.stringify(pathToFileURL(builtPath(ADAPTER_FILES[name])));
  Module.prototype._compile = function (code: string, filename: string, ...rest: unknown[]) {
    if (filename === file) process.mainModule = this;
    const adapted = code.replace(DYNAMIC_IMPORT, (_, _quote, name) => `import(${urlOf(name)})`);
    return compile.call(this, adapted, filename, ...rest);
  };
}

/** Where its package's scripts run. */
function packageOf(path: string): string | undefined {
  const folder = dirname(path);
  if (existsSync(join(folder, "package.json"))) return folder;
  return folder === process.cwd() || folder === path ? undefined : packageOf(folder);
}

/** Resolves when the file is held, or has ended. The fork would take each way of ending for a failure. */
async function untilHeldOrEnded(start: () => Promise<unknown>): Promise<void> {
  const forksOwn = process.listeners("beforeExit");
  let undoExit = (): void => {};
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      const endIfIdle = (): void => {
        clearTimeout(timer);
        timer = setTimeout(() => script.waiting.size === 0 && resolve(), IDLE_MS).unref();
      };
      const onThrown = (thrown: unknown): void => {
        if (thrown === HELD || script.isHeld) return;
        if (script.skipped.size === 0) reject(thrown);
        else script.notes.add(`It threw after its run, so any later benchmarks are missing: ${messageOf(thrown)}`);
        resolve();
      };
      undoExit = replace(process, "exit", () => (code) => {
        if (code) onThrown(new Error(`it called process.exit(${code})`));
        resolve();
        throw HELD;
      });
      process.removeAllListeners("beforeExit").on("beforeExit", () => resolve());
      process.setUncaughtExceptionCaptureCallback(onThrown);
      script.events.on("run", () => (script.isHeld ? resolve() : endIfIdle()));
      start().then(async () => {
        if (hasVitestCases()) return runVitestCases().then(resolve, reject);
        if (registered.some(({ adapted }) => !adapted)) resolve();
        endIfIdle();
      }, onThrown);
    });
  } finally {
    // What was thrown through the file may still be on its way out.
    await nextTurn();
    await nextTurn();
    clearTimeout(timer);
    undoExit();
    process.setUncaughtExceptionCaptureCallback(null);
    process.removeAllListeners("beforeExit");
    for (const listener of forksOwn) process.on("beforeExit", listener);
  }
}

/** Without `wanted`, it runs to its end, so that all its cases are found. Returns notes for the user. */
export async function loadScript(url: string, file: string, wanted: string | undefined): Promise<string[]> {
  script.wanted = wanted;
  process.argv[1] = file;
  process.chdir(packageOf(file) ?? ".");
  adaptCommonJs(file);
  await prepareVitest(file);
  const endHarmless = keepHarmless();
  try {
    await untilHeldOrEnded(() => import(url));
    // Such a file leaves its run to another.
    if (registered.length === 0) comesToRun([...script.waiting]);
  } finally {
    endHarmless();
  }
  return [...script.notes];
}
