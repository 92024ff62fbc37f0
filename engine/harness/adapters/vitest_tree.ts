// What a vitest file declares: groups, their hooks, and in them benchmarks (up to version 4) or tests (from 5 on).
import { format } from "node:util";
import { refusal } from "./cases.ts";

export type Handler = (...args: unknown[]) => unknown;
export type HookName = "beforeAll" | "afterAll" | "beforeEach" | "afterEach";

export interface Entry {
  kind: "describe" | "bench" | "test";
  name: string;
  mode: "run" | "skip" | "only";
  handler: Handler;
  /** Of a table's row. A test gets its context after them. */
  args: unknown[];
  options: Record<string, unknown>;
  stack: string;
  entries: Entry[];
  hooks: { name: HookName; handler: Handler }[];
}

export const root: Pick<Entry, "entries" | "hooks"> = { entries: [], hooks: [] };
let current = root;

/** Before a fork lists a further file. The hooks of setup files stay. */
export function beginFile(hooks: Entry["hooks"]): void {
  Object.assign(root, { entries: [], hooks: [...hooks] });
  current = root;
}

/** As in vitest, a group's function runs once the code around it has ended. */
export async function collect(group = root): Promise<void> {
  for (const entry of group.entries.filter(({ kind, mode }) => kind === "describe" && mode !== "skip")) {
    current = entry;
    await entry.handler(...entry.args);
    await collect(entry);
  }
}

export function hook(name: HookName): (handler: Handler) => void {
  return (handler) => void current.hooks.push({ name, handler });
}

export const titleOf = (name: unknown): string => (typeof name === "function" ? name.name : String(name));

/** Fills in "%s", "%#" and "$size". */
function titleOfRow(template: string, row: unknown, index: number): string {
  const values = Array.isArray(row) ? [...row] : [row];
  const counted: Record<string, string> = { "%%": "%", "%#": String(index), "%$": String(index + 1) };
  return template
    .replace(/%[sdifjoO#$%]/g, (mark) => counted[mark] ?? format(mark, values.shift()))
    .replace(/\$(\w+(?:\.\w+)*)/g, (mark, path: string) => {
      const value = path.split(".").reduce((inner, key) => Object(inner)[key], row);
      return value === undefined ? mark : format("%s", value);
    });
}

/** `describe`, `bench` or `test`, with all that can follow its dot. */
export function declarer(kind: Entry["kind"], mode: Entry["mode"] = "run"): Handler {
  function add(name: string, rest: unknown[], args: unknown[]): void {
    const handler = rest.find((one) => typeof one === "function") as Handler | undefined;
    const options = Object(rest.find((one) => typeof one === "object"));
    if (handler === undefined || options.skip || options.todo) return;
    const stack = new Error().stack ?? "";
    const own = options.only ? "only" : mode;
    current.entries.push({ kind, name, mode: own, handler, args, options, stack, entries: [], hooks: [] });
  }
  function table(maySpread: boolean): (rows: unknown[]) => Handler {
    return (rows) => {
      if ("raw" in rows) throw refusal(`vitest's ${kind}.each with a template literal`, "Give it an array");
      const spreads = maySpread && rows.every(Array.isArray);
      return (name, ...rest) => {
        for (const [index, row] of rows.entries())
          add(titleOfRow(titleOf(name), row, index), rest, spreads ? (row as unknown[]) : [row]);
      };
    };
  }
  const modes = {
    skip: "skip",
    todo: "skip",
    only: "only",
    concurrent: mode,
    sequential: mode,
    shuffle: mode,
  } as const;
  const declare: Handler = (name, ...rest) => add(titleOf(name), rest, []);
  for (const [name, chained] of Object.entries(modes))
    Object.defineProperty(declare, name, { get: () => declarer(kind, mode === "skip" ? mode : chained) });
  return Object.assign(declare, {
    each: table(true),
    for: table(false),
    skipIf: (condition: unknown) => declarer(kind, condition ? "skip" : mode),
    runIf: (condition: unknown) => declarer(kind, condition ? mode : "skip"),
    extend() {
      throw refusal("vitest's test.extend", "Make what the fixture gives in the test, or in beforeAll");
    },
  });
}
