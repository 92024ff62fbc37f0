// In a fork: what vitest would do before it loads a file.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { importModule } from "../../runtime/build/build.ts";
import type { Resolution } from "../../runtime/build/resolution.ts";
import type { ViteSetting } from "../define/side.ts";
import { refusal, script } from "./cases.ts";

/** Of a project without a configuration. */
export const PLAIN_VITE: ViteSetting = { env: {}, defines: {}, setupFiles: [], conditions: [], aliases: [] };

/** One of the entries of the vitest that this file would import. */
export async function importVitest<Module>(entry: string, file: string): Promise<Module> {
  const manifest = pathToFileURL(createRequire(file).resolve("vitest/package.json"));
  return import(new URL(`dist/${entry}.js`, manifest).href);
}

/** A file's own comment comes before the configuration. */
export function environmentOf(file: string, vite: ViteSetting | undefined): string {
  return /@(?:vitest|jest)-environment\s+([\w-]+)/.exec(readFileSync(file, "utf8"))?.[1] ?? vite?.environment ?? "node";
}

interface Environments {
  builtinEnvironments: Record<string, { setup(global: object, options: object): unknown } | undefined>;
}

async function enterEnvironment(file: string, vite: ViteSetting): Promise<void> {
  const name = environmentOf(file, vite);
  if (name === "node") return;
  const { builtinEnvironments } = await importVitest<Environments>("runtime", file)
    .catch(() => importVitest<Environments>("environments", file))
    .catch((): Environments => ({ builtinEnvironments: {} }));
  const environment = builtinEnvironments[name];
  if (environment === undefined)
    throw refusal(`vitest's environment "${name}"`, "Weir has those that the project's own vitest comes with");
  await environment.setup(globalThis, vite.environmentOptions ?? {});
}

function define(name: string, value: unknown): void {
  const keys = name.split(".");
  const last = keys.pop() as string;
  let owner: Record<string, unknown> = globalThis;
  for (const key of keys) {
    owner[key] ??= {};
    owner = owner[key] as typeof owner;
  }
  owner[last] = value;
}

export async function applyViteSetting(file: string, vite: ViteSetting, resolution: Resolution): Promise<void> {
  process.env.NODE_ENV ??= "test";
  const isProduction = process.env.NODE_ENV === "production";
  const flags = { DEV: !isProduction, PROD: isProduction, SSR: environmentOf(file, vite) === "node" };
  Object.assign(process.env, { TEST: "true", VITEST: "true", MODE: "benchmark", BASE_URL: "/" }, vite.env);
  Reflect.set(globalThis, Symbol.for("weir-bench.env"), { ...process.env, ...flags });
  for (const [name, value] of Object.entries(vite.defines)) define(name, value);
  await enterEnvironment(file, vite);
  script.isLoadingVitest = false;
  for (const setupFile of vite.setupFiles) await importModule(setupFile, resolution);
}
