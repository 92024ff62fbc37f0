// Makes what the benchmarks need and git does not hold: on both sides alike, with the project's own script.
import { cpSync, existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { InputError } from "../../../engine/base/errors.ts";
import { ancestorsOf, isDependency, isInside } from "../../../engine/base/paths.ts";
import { forgetBuilt } from "../../../engine/runtime/build/build_graph.ts";
import { scriptsOf } from "../../bench/bench_scripts.ts";
import { git } from "../git.ts";
import { type InstallOptions, installerOf, installFolderOf, installForScripts } from "./install.ts";
import { CODE } from "./lend.ts";
import { type Copy, isWorkspace } from "./revision.ts";
import { runStep } from "./step.ts";

/** The first of these that a package has builds it. */
const BUILD_SCRIPTS = ["build", "compile", "bundle", "prepack", "prepare"];
const OF_ALL_PACKAGES: Record<string, string | undefined> = {
  npm: "npm run build --workspaces --if-present",
  pnpm: "pnpm --recursive run build",
};

/** Both are paths from a side's root. */
export interface Need {
  /** The benchmark's file, or the folder of a command. */
  by: string;
  /** Undefined where it is not known, as for a package whose entry is missing. */
  path?: string;
}

function isIgnored({ root }: Copy, path: string): boolean {
  return git(root, "check-ignore", "--quiet", "--", path) !== undefined;
}

/** Some projects commit their build. */
function looksBuilt({ root }: Copy, path: string): boolean {
  const [, above, name] = /^(.*\/|)(dist|build|out|lib)\//.exec(path) ?? [];
  return name !== undefined && (name !== "lib" || existsSync(join(root, above, "src")));
}

export function isMade(copy: Copy, path: string): boolean {
  return !path.startsWith("..") && !isDependency(`/${path}`) && (looksBuilt(copy, path) || isIgnored(copy, path));
}

/** One of these files that came with the copy, although a build makes it. No script of this side's has made it. */
export function oldBuildAmong(copy: Copy, files: string[]): string | undefined {
  const own = files.filter((file) => isInside(copy.root, file) && !isDependency(file));
  const byFolder = new Map(own.map((file) => [dirname(file), relative(copy.root, file)]));
  return [...byFolder.values()].find((path) =>
    copy.kind === "folder" ? isIgnored(copy, path) : looksBuilt(copy, path) && !isIgnored(copy, path),
  );
}

/** A command does not say what it loads, so any committed build beside it may be an old one. */
export function committedBuildsIn(copy: Copy): Need[] {
  const by = relative(copy.root, copy.folder);
  const paths = ["dist/", "build/", "out/", "lib/"].map((name) => join(by, name));
  const isThere = (path: string): boolean => existsSync(join(copy.root, path)) && looksBuilt(copy, path);
  return copy.kind === "folder" ? [] : paths.filter(isThere).map((path) => ({ by, path }));
}

export class Builder {
  /** Whether a script, or the user's --setup, has built both sides. */
  hasBuilt: boolean;
  readonly #copies: Copy[];
  readonly #options: InstallOptions;
  readonly #hasSetup: boolean;
  readonly #tried = new Set<string>();

  constructor(copies: Copy[], options: InstallOptions, hasSetup: boolean) {
    this.#copies = copies;
    this.#options = options;
    this.#hasSetup = hasSetup;
    this.hasBuilt = hasSetup;
  }

  /** Takes one more step towards what is needed. False when there is none left. */
  async provide(needs: Need[]): Promise<boolean> {
    const open = needs.filter(({ path }) => path === undefined || this.#copies.some((copy) => isMade(copy, path)));
    for (const need of open) {
      if (!(await this.#build(need)) && !this.lend(need)) continue;
      for (const { root } of this.#copies) forgetBuilt(root);
      return true;
    }
    return false;
  }

  /** The commands that may make it, each with its folder: the nearest package's first. */
  async #stepsFor({ by, path = by }: Need): Promise<{ command: string; folder: string }[]> {
    const candidate = this.#copies[1];
    const project = installFolderOf(candidate);
    const { manager } = await installerOf(project);
    const steps = ancestorsOf(join(candidate.root, path)).flatMap((folder) => {
      const script = isInside(candidate.root, folder) && BUILD_SCRIPTS.find((name) => name in scriptsOf(folder));
      return script ? [{ command: `${manager} run ${script}`, folder }] : [];
    });
    const ofAll = isWorkspace(project) ? OF_ALL_PACKAGES[manager] : undefined;
    if (ofAll !== undefined) steps.push({ command: ofAll, folder: project });
    return steps.map(({ command, folder }) => ({ command, folder: relative(candidate.root, folder) }));
  }

  async #build(need: Need): Promise<boolean> {
    const step = (await this.#stepsFor(need)).find((one) => !this.#tried.has(JSON.stringify(one)));
    // A folder may be an unpacked release, which has a build and nothing to make it from.
    const copies = this.#copies.filter((copy) => copy.kind !== "folder" || (need.path && isIgnored(copy, need.path)));
    if (step === undefined || this.#hasSetup || copies.length === 0) return false;
    this.#tried.add(JSON.stringify(step));
    const place = step.folder === "" ? "" : ` in ${step.folder}`;
    this.#options.caller.progress(
      `${need.by || "The command"} needs ${need.path ?? "a build"}, so both sides are built with "${step.command}"${place}.`,
    );
    this.hasBuilt = true;
    for (const copy of copies) {
      try {
        await installForScripts(copy, this.#options);
        await runStep(step.command, join(copy.root, step.folder), copy, this.#options.caller);
      } catch (thrown) {
        if (!(thrown instanceof InputError) || this.#options.caller.signal.aborted) throw thrown;
        // Benchmarks that need no build can still be judged.
        this.#options.caller.progress(thrown.message);
        this.hasBuilt = false;
      }
    }
    return true;
  }

  /** Gives both sides data from the working tree. */
  lend({ path }: Need): boolean {
    const { root, home } = this.#copies[1];
    if (path === undefined || CODE.test(path)) return false;
    const source = join(root.slice(home.length), path);
    const lacking = this.#copies.filter((copy) => !existsSync(join(copy.root, path)));
    if (!statSync(source, { throwIfNoEntry: false }) || looksBuilt(this.#copies[1], path) || lacking.length === 0)
      return false;
    this.#options.caller.progress(`Git ignores ${path}, so both sides get the working tree's.`);
    for (const copy of lacking) cpSync(source, join(copy.root, path), { recursive: true });
    return true;
  }
}
