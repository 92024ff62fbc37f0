// The rest of vitest's API: its assertions are the project's own vitest's, and its mocks are refused.

import { readFileSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { refusal } from "./cases.ts";
import { importVitest } from "./vite_setting.ts";
import { running } from "./vitest_run.ts";
import { declarer, type Handler, hook } from "./vitest_tree.ts";

let real: Record<string, object> | undefined;
let whyNotReal = "Call it in the benchmark's own file";

/** Takes any chain of properties and calls. */
const INERT: object = new Proxy(() => {}, {
  get: (_, key) => (key === "then" ? undefined : INERT),
  apply: () => INERT,
});

function assertions(name: string): Handler {
  const target = (): object => {
    if (running.isPastRun) return INERT;
    if (real === undefined) throw refusal(`vitest's ${name}`, whyNotReal);
    return real[name];
  };
  return new Proxy(() => {}, {
    get: (_, key) => Reflect.get(target(), key),
    apply: (_, self, args) => Reflect.apply(target() as Handler, self, args),
  });
}

function refused(name: string, remedy: string): Handler {
  return new Proxy(() => {}, {
    get: (_, key) => refused(`${name}.${String(key)}`, remedy),
    apply() {
      throw refusal(`vitest's ${name}`, remedy);
    },
  });
}

const WITHOUT_VITE = "Weir runs the file in plain Node, so do without it, or measure vitest itself with --exec";

export const api = {
  describe: declarer("describe"),
  suite: declarer("describe"),
  test: declarer("test"),
  it: declarer("test"),
  beforeAll: hook("beforeAll"),
  afterAll: hook("afterAll"),
  beforeEach: hook("beforeEach"),
  afterEach: hook("afterEach"),
  aroundAll: refused("aroundAll", "Use beforeAll and afterAll"),
  aroundEach: refused("aroundEach", "Use beforeEach and afterEach"),
  onTestFinished: (handler: Handler): unknown => running.cleanups.push(handler),
  onTestFailed: (): void => {},
  expect: assertions("expect"),
  assert: assertions("assert"),
  expectTypeOf: INERT,
  assertType: INERT,
  vi: refused("vi", WITHOUT_VITE),
  inject: refused("inject", WITHOUT_VITE),
};

/** Loading vitest takes longer than starting a fork does, so it is done only for a file that asserts. */
export async function prepareVitest(file: string, setupFiles: string[]): Promise<void> {
  const { assert: _, ...globals } = api;
  Object.assign(globalThis, globals);
  if (![file, ...setupFiles].some((one) => /\b(expect|assert)\b/.test(readFileSync(one, "utf8")))) return;
  try {
    real = await importVitest("index", file);
  } catch (thrown) {
    const [cause] = messageOf(thrown).split("\n");
    whyNotReal = `It needs a vitest that loads outside its own runner (${cause}). Use node:assert`;
  }
}
