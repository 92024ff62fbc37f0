// In a fork that only looks: which functions each case calls, by V8's precise coverage, and the code that was loaded.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { type Debugger, Session } from "node:inspector";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { intercept } from "../../base/intercept.ts";
import { isDependency, isInside, packageFolderOf } from "../../base/paths.ts";
import { asPath, isWeirs, sourcePath } from "../../runtime/build/build_folder.ts";
import { script as adapted } from "../adapters/cases.ts";
import type { LoadedFile, Turn } from "./protocol.ts";

/** A package is compared whole. Only such words in it say that it may use more than its own code. */
const TELLING =
  /(?<=(?:from|require\(|import\(?)\s*["'](?:node:)?)[a-z_2]+|\b(?:loadEnvFile|readdir|opendir)|type:\s*["']json/g;

type Owner = "project" | "package" | "runtime";

/** Another version may differ only in what it loads later. */
function manifestOf(path: string): string {
  const manifest = `${packageFolderOf(path)}/package.json`;
  return existsSync(manifest) ? readFileSync(manifest, "utf8") : "";
}

export class Coverage {
  readonly #session = new Session();
  readonly #root: string;
  readonly #scripts = new Map<
    string,
    Debugger.ScriptParsedEventDataType & { path: string; owner: Owner; isVitests: boolean }
  >();
  readonly #turns: Turn[] = [];
  readonly #timers: NodeJS.Timeout[] = [];

  /** What lies in `root` is the project's. */
  constructor(root: string) {
    this.#root = root;
    adapted.endTurn = (name, failed) => this.#endTurn(name, failed);
    for (const name of ["setTimeout", "setInterval"]) {
      intercept(globalThis, name, (set, args) => {
        const timer = set(...args) as NodeJS.Timeout;
        this.#timers.push(timer);
        return timer;
      });
    }
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params }) => {
      const path = asPath(params.url);
      this.#scripts.set(params.scriptId, {
        ...params,
        path,
        owner: this.#ownerOf(path),
        isVitests: adapted.isLoadingVitest,
      });
    });
    this.#session.post("Debugger.enable");
    this.#session.post("Debugger.setSkipAllPauses", { skip: true });
    this.#session.post("Profiler.enable");
    // Only when it counts blocks does V8 keep its optimiser on.
    this.#session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }

  #ownerOf(path: string): Owner {
    const source = sourcePath(path);
    if (!source.startsWith("/") || isWeirs(source) || basename(source).startsWith(".pnp.")) return "runtime";
    return isInside(this.#root, source) && !isDependency(source) ? "project" : "package";
  }

  /** All that ran since the last turn is this one's. */
  #endTurn(name: string | undefined, failed: boolean): void {
    const turn: Turn = { name, failed, ran: {}, ranPackage: false };
    // A session on its own thread answers at once.
    this.#session.post("Profiler.takePreciseCoverage", (error, taken) => {
      if (error) turn.failed = true;
      for (const { scriptId, functions } of taken?.result ?? []) {
        const script = this.#scripts.get(scriptId);
        const called = functions
          .map(({ ranges: [range] }) => range)
          .filter(
            ({ count, startOffset, endOffset }) => count > 0 && (startOffset > 0 || endOffset < (script?.length ?? 0)),
          );
        if (script?.owner === "project") turn.ran[script.path] = called.map(({ startOffset }) => startOffset);
        turn.ranPackage ||= script?.owner === "package" && called.length > 0;
      }
    });
    this.#turns.push(turn);
  }

  /** What an earlier file's timers call would count as run by the next. */
  dropTimers(): void {
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
  }

  takeTurns(): Turn[] {
    this.#endTurn(undefined, false);
    return this.#turns.splice(0);
  }

  #textOf(scriptId: string): string {
    let text: string | undefined;
    this.#session.post("Debugger.getScriptSource", { scriptId }, (_, answer) => {
      text = answer.scriptSource;
    });
    return text as string;
  }

  loaded(): LoadedFile[] {
    const scripts = [...this.#scripts.values()].filter(({ owner }) => owner !== "runtime");
    const paths = new Set(scripts.map(({ path }) => path));
    const others = Object.keys(createRequire(import.meta.url).cache).filter(
      (path) => !paths.has(path) && this.#ownerOf(path) !== "runtime" && /\.(json|node)$/.test(path),
    );
    const texts = [
      ...scripts.map((one) => ({ ...one, text: this.#textOf(one.scriptId) })),
      ...others.map((path) => ({ path, isModule: false, isVitests: false, text: readFileSync(path, "latin1") })),
    ];
    return texts.map(({ path, text, isVitests, isModule = false }): LoadedFile => {
      const isAddOn = path.endsWith(".node");
      if (this.#ownerOf(path) === "project" && !isAddOn) return { kind: "project", path, text, isModule };
      const hash = createHash("sha1").update(text).update(manifestOf(path)).digest("hex");
      // What vitest needs for its assertions and environments uses none of the project's files.
      const words = isVitests || isAddOn ? [] : [...new Set(text.match(TELLING))];
      return { kind: "package", path, hash, words, isAddOn };
    });
  }
}
