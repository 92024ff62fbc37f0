// `weir feed` on a broker: 1,000 rows in 4 s, unless the arguments say otherwise.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { $, glob } from "zx";
import { ROOT, readJson, scratch } from "./project.ts";

const LOAD = ["--rate", "250", "--duration", "4s", "--warmup", "300ms", "--json", "sample.json"];

/** As many rows, where only their fate is looked at. */
export const QUICKLY = ["--rate", "1000", "--duration", "1s"];

/** `told` is all that the run showed or stored. */
export async function fedWith(variables: Record<string, string>, ...args: string[]) {
  const cwd = scratch();
  const run = $({ cwd, env: { ...process.env, ...variables }, nothrow: true, quiet: true });
  const outcome = await run`node ${join(ROOT, "bin/weir.js")} feed ${LOAD} ${args}`;
  const stored = (await glob("**", { cwd, absolute: true })).map((path) => readFileSync(path, "utf8"));
  const sample = existsSync(join(cwd, "sample.json")) && readJson(cwd, "sample.json");
  return { outcome, sample, told: outcome.stdall + stored.join() };
}

export const fed = (...args: string[]) => fedWith({}, ...args);

export async function using<Server extends { stop(): Promise<unknown> }>(
  starting: Promise<Server>,
  body: (server: Server) => Promise<void>,
): Promise<void> {
  const server = await starting;
  try {
    await body(server);
  } finally {
    await server.stop();
  }
}
