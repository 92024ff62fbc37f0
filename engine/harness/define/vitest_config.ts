// The program that asks a project's own vitest what its configuration means. It sends a `VitestAnswer`.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { isDependency } from "../../base/paths.ts";
import { importModule } from "../../runtime/build/build.ts";
import { buildFolder } from "../../runtime/build/build_folder.ts";
import type { Alias } from "../../runtime/build/resolution.ts";
import { importVitest } from "../adapters/vite_setting.ts";
import type { ViteSetting } from "./side.ts";

export interface VitestQuestion {
  config: string;
  root: string;
  /** A file from which vitest can be imported. */
  from: string;
}

export interface VitestProject {
  /** Its benchmark files. Undefined where no vitest is installed to tell. */
  files?: string[];
  setting: ViteSetting;
  /** For each plugin that changes a file of the benchmarks', the first such file. */
  rewritten: [plugin: string, file: string][];
}

export type VitestAnswer = { projects: VitestProject[] } | { refusal: string };

// biome-ignore lint/suspicious/noExplicitAny: these are the shapes of several versions of vitest, on none of which Weir depends.
type Theirs = any;

/** The plugins that Vite and vitest bring. Weir's build does what these do. */
const OWN_PLUGIN = /^(vitest|alias$|builtin:|native:|vite:(?!react|preact|vue))/;

const FIRST_VARIABLES = { ...process.env };

function aliasesOf(aliases: Theirs = []): Alias[] {
  const list = Array.isArray(aliases)
    ? aliases
    : Object.entries(aliases).map(([find, replacement]) => ({ find, replacement }));
  return list.map(({ find, replacement }) => ({
    pattern: find instanceof RegExp ? find.source : `^${find.replace(/[^\w]/g, "\\$&")}(?=/|$)`,
    replacement,
  }));
}

/** Lets Vite load the files, to see what the project's plugins do to them. Where one finds a file, that is an alias. */
async function pluginWork(
  server: Theirs,
  files: string[],
): Promise<{ aliases: Alias[]; rewritten: Map<string, string> }> {
  const aliases: Alias[] = [];
  const rewritten = new Map<string, string>();
  const plugins = server.config.plugins.filter(({ name }: Theirs) => !OWN_PLUGIN.test(name));
  for (const plugin of plugins) {
    for (const hook of ["resolveId", "load", "transform"].filter((name) => plugin[name])) {
      const [owner, key] = plugin[hook].handler ? [plugin[hook], "handler"] : [plugin, hook];
      const original = owner[key];
      owner[key] = async function (first: string, ...rest: string[]) {
        const result = await original.call(this, first, ...rest);
        const given = result?.code ?? result?.id ?? result;
        if (typeof given !== "string" || given === first) return result;
        if (hook === "resolveId" && existsSync(given)) aliases.push(...aliasesOf({ [first]: given }));
        else if (!rewritten.has(plugin.name)) rewritten.set(plugin.name, hook === "transform" ? rest[0] : first);
        return result;
      };
    }
  }
  const urls = new Set(plugins.length > 0 ? files : []);
  for (const url of urls) {
    const loaded = await server.transformRequest(url, { ssr: true }).catch(() => undefined);
    for (const next of loaded?.deps ?? []) if (next.startsWith("/") && !isDependency(next)) urls.add(next);
  }
  return { aliases, rewritten };
}

async function projectOf(project: Theirs): Promise<VitestProject> {
  const { config } = project;
  const server = project.vite ?? project.server;
  const { resolve, environments, env } = server.config;
  const found = await project.globTestFiles();
  const files: string[] = (found.testFiles ?? found).map((file: string) => realpathSync(file));
  const { aliases, rewritten } = await pluginWork(server, files);
  const environment = config.browser?.enabled ? "browser" : config.environment;
  const conditions: string[] = (environments?.[environment === "node" ? "ssr" : "client"] ?? { resolve }).resolve
    .conditions;
  const stage = env.PROD ? "production" : "development";
  // Node knows none of the conditions that are for bundlers.
  const forNode = conditions.filter((name) => name !== "module" && name !== "import");
  // vitest puts the defines of `import.meta.env` there, and a configuration may set more.
  const changedVariables = Object.entries(process.env).filter(([name, value]) => value !== FIRST_VARIABLES[name]);
  const { DEV, PROD, SSR, ...variables } = { ...env, ...Object.fromEntries(changedVariables), ...config.env };
  const setting: ViteSetting = {
    env: variables,
    defines: config.defines ?? {},
    setupFiles: config.setupFiles,
    conditions: forNode.map((name) => (name === "development|production" ? stage : name)),
    aliases: [...aliasesOf(resolve.alias), ...aliases],
    environment,
    environmentOptions: config.environmentOptions,
  };
  return { files, setting, rewritten: [...rewritten] };
}

/** Weir runs vitest's files without vitest, so it also reads a plain configuration without it. */
async function withoutVitest({ config, root }: VitestQuestion): Promise<VitestAnswer> {
  const { default: exported }: Theirs = await importModule(config);
  const { resolve = {}, define = {}, plugins = [], test = {} } = await exported;
  if (typeof exported === "function" || plugins.length > 0 || test.projects || test.workspace)
    return { refusal: "its function, plugins or projects need vitest, which is not installed" };
  const valued = Object.entries(define).map(([name, code]) => [
    name,
    typeof code === "string" ? JSON.parse(code) : code,
  ]);
  const ofEnv = valued.filter(([name]) => name.startsWith("import.meta.env."));
  const setting: ViteSetting = {
    env: { ...Object.fromEntries(ofEnv.map(([name, value]) => [name.split(".").at(-1), value])), ...test.env },
    defines: Object.fromEntries(valued.filter((entry) => !ofEnv.includes(entry))),
    setupFiles: [test.setupFiles ?? []].flat().map((file) => (file.startsWith("/") ? file : join(root, file))),
    conditions: resolve.conditions ?? [],
    aliases: [...aliasesOf(test.alias), ...aliasesOf(resolve.alias)],
    environment: test.environment,
  };
  return { projects: [{ setting, rewritten: [] }] };
}

async function answerTo(question: VitestQuestion): Promise<VitestAnswer> {
  const { config, root, from } = question;
  const node = await importVitest<Theirs>("node", from).catch(() => undefined);
  if (node === undefined) return withoutVitest(question);
  process.env.NODE_ENV ??= "test";
  process.env.VITEST = "true";
  const vitest = await node.createVitest(
    "benchmark",
    { config, root, watch: false },
    { cacheDir: join(buildFolder(), "vite") },
  );
  return { projects: await Promise.all(vitest.projects.map(projectOf)) };
}

const answer = await answerTo(JSON.parse(process.argv[2])).catch((thrown) => ({ refusal: messageOf(thrown) }));
process.send?.(answer, () => process.exit(0));
