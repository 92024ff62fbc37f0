// Work that a call prepares and nothing asks for: a function that it only returns, and getters that nothing reads.
import type { Profiler } from "node:inspector";
import { asPath, isWeirs, sourcePath } from "../../runtime/build/build_folder.ts";

export interface UnusedWork {
  isOnlyClosure: boolean;
  unreadGetters: string[];
}

/** Where an adapter leaves a value that a body has asked it to keep. */
export const kept: { value?: unknown } = {};

function globalValues(): unknown[] {
  return Object.values(Object.getOwnPropertyDescriptors(globalThis)).map(({ value }) => value);
}

/** The getters that a value has from classes that are not built in. */
function classGettersOf(value: unknown): string[] {
  const prototype = typeof value === "object" && value !== null ? Object.getPrototypeOf(value) : null;
  if (prototype === null) return [];
  const getters = Object.values(Object.getOwnPropertyDescriptors(prototype)).flatMap(({ get }) => get ?? []);
  const written = getters.filter((getter) => !String(getter).includes("[native code]"));
  return [...written.map(({ name }) => name), ...classGettersOf(prototype)];
}

/** V8 lists each function that ran, and each that is written within one of those. */
async function functionsOf(call: () => unknown): Promise<Profiler.FunctionCoverage[]> {
  const session = new (process.getBuiltinModule("node:inspector").Session)();
  let scripts: Profiler.ScriptCoverage[] = [];
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true });
  await call();
  session.post("Profiler.takePreciseCoverage", (_, taken) => {
    scripts = taken.result;
  });
  session.disconnect();
  const own = scripts.filter(({ url }) => !url.startsWith("node:") && !isWeirs(sourcePath(asPath(url))));
  return own.flatMap(({ functions }) => functions);
}

export async function unusedWorkOf(call: (input: unknown) => unknown, nextInput: () => unknown): Promise<UnusedWork> {
  const input = await nextInput();
  const before = new Set(globalValues());
  const results: unknown[] = [];
  const functions = await functionsOf(async () => results.push(await call(input), kept.value));
  results.push(...globalValues().filter((value) => !before.has(value)));

  const namesOf = (hasRun: boolean): string[] =>
    functions.filter(({ ranges }) => ranges[0].count > 0 === hasRun).map(({ functionName }) => functionName);
  const ran = namesOf(true);
  const idle = namesOf(false);
  const getters = [...idle, ...results.flatMap(classGettersOf).filter((name) => !ran.includes(name))];
  return {
    isOnlyClosure: ran.length === 1 && idle.length > 0 && results.some((result) => typeof result === "function"),
    unreadGetters: [
      ...new Set(getters.filter((name) => /^get( |$)/.test(name)).map((name) => name.replace("get ", ""))),
    ],
  };
}
