// Loads a tool. Compiling its few hundred files one by one takes most of a second, so a bundle of them is kept beside
// Weir's dependencies, and made anew when any of them changes.
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const CACHE = join(ROOT, "node_modules/.cache/weir-tools");
/** These find files of their own, or are large and seldom needed. */
const NOT_BUNDLED = ["esbuild", "zx", "undici", "@nats-io/*"];
/** The threads of a tool that has no other code to build. Building theirs at each start would take longer than many jobs. */
const THREADS = { run_job: ["engine/stream/task/slot.ts", "engine/stream/sources/scanner_thread.ts"] };
/** A tool that is still running may yet load a part of an older bundle. */
const KEPT_MS = 86_400_000;

/** An install gives every file the same time of modification, but not of change. */
function stampOf(path) {
  const stats = statSync(join(ROOT, path), { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.ctimeMs}`;
}

function currentBundle(name) {
  const index = join(CACHE, `${name}.json`);
  if (!statSync(index, { throwIfNoEntry: false })) return undefined;
  const { root, folder, stamps } = JSON.parse(readFileSync(index, "utf8"));
  const isCurrent = root === ROOT && Object.entries(stamps).every(([path, stamp]) => stampOf(path) === stamp);
  return isCurrent ? join(CACHE, folder, `${name}.mjs`) : undefined;
}

function removeOld(name) {
  for (const entry of readdirSync(CACHE).filter((one) => one.startsWith(`${name}-`))) {
    const folder = join(CACHE, entry);
    if (Date.now() - statSync(folder).mtimeMs > KEPT_MS) rmSync(folder, { recursive: true, force: true });
  }
}

async function bundle(name) {
  mkdirSync(CACHE, { recursive: true });
  removeOld(name);
  const outdir = mkdtempSync(join(CACHE, `${name}-`));
  const esbuild = await import("esbuild");
  const threads = THREADS[name] ?? [];
  const bundledThreads = Object.fromEntries(
    threads.map((path) => [pathToFileURL(join(ROOT, path)).href, join(outdir, `${basename(path, ".ts")}.mjs`)]),
  );
  // Each file finds its neighbours by its own place.
  const keepPlace = async ({ path }) => {
    const meta = { url: pathToFileURL(path).href, ...(path.endsWith("/runtime/thread.ts") && { bundledThreads }) };
    const define = { "import.meta": JSON.stringify(meta) };
    const { code } = await esbuild.transform(readFileSync(path, "utf8"), { loader: "ts", define, sourcefile: path });
    return { contents: code, resolveDir: dirname(path) };
  };
  const { metafile } = await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: [`tools/${name}.ts`, ...threads],
    entryNames: "[name]",
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: NOT_BUNDLED,
    banner: {
      js: 'import { createRequire as __require$ } from "node:module"; const require = __require$(import.meta.url);',
    },
    tsconfigRaw: {},
    metafile: true,
    logLevel: "silent",
    plugins: [{ name: "place", setup: (build) => build.onLoad({ filter: /\.ts$/ }, keepPlace) }],
  });
  await esbuild.stop();
  const sources = ["bin/load_tool.js", ...Object.keys(metafile.inputs)];
  const stamps = Object.fromEntries(sources.map((path) => [path, stampOf(path)]));
  writeFileSync(join(outdir, "index"), JSON.stringify({ root: ROOT, folder: basename(outdir), stamps }));
  renameSync(join(outdir, "index"), join(CACHE, `${name}.json`));
  return join(outdir, `${name}.mjs`);
}

async function bundleOf(name) {
  // Coverage is counted by source file.
  if (process.env.NODE_V8_COVERAGE) return undefined;
  try {
    return currentBundle(name) ?? (await bundle(name));
  } catch {
    // Weir may be installed where this user cannot write. A fault in a source file shows again when it is loaded.
    return undefined;
  }
}

export async function loadTool(name) {
  const bundled = await bundleOf(name);
  if (bundled !== undefined) return import(pathToFileURL(bundled).href);
  // The tsconfig.json of the user's project must not decide how Weir itself is compiled.
  (await import("tsx/esm/api")).register({ tsconfig: false });
  return import(`../tools/${name}.ts`);
}
