// Preloaded into every thread of a fork, it writes down each path that the thread touches, and anything that it cannot
// see into. It watches `node:fs`, and the binding under it, which Node's own module loaders go through.

import { ChildProcess } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { threadId } from "node:worker_threads";

export type Sighting =
  | { kind: "touched" | "listed"; path: string }
  /** A thread that was started, and one that is watched. */
  | { kind: "started" | "watched"; thread: number }
  /** What happens in another process or in native code is not seen. */
  | { kind: "unseen"; cause: "process" | "native code" | "socket" };

const log = fs.openSync(String(process.env.WEIR_SIGHTINGS), "a");
const { writeSync } = fs;
const written = new Set<string>();

function note(sighting: Sighting): void {
  const line = `${JSON.stringify(sighting)}\n`;
  if (written.has(line)) return;
  written.add(line);
  writeSync(log, line);
}

/** A proxy keeps the function's own properties, and serves for a class too. */
function before(owner: object, name: string, listener: (first: unknown) => void): void {
  const original = Reflect.get(owner, name);
  if (typeof original !== "function") return;
  const watched = new Proxy(original, {
    apply(target, self, args) {
      listener(args[0]);
      return Reflect.apply(target, self, args);
    },
    construct(target, args) {
      listener(args[0]);
      return Reflect.construct(target, args);
    },
  });
  Reflect.set(owner, name, watched);
}

function notePath(kind: "touched" | "listed", path: unknown): void {
  if (path instanceof URL && path.protocol === "file:") note({ kind, path: fileURLToPath(path) });
  else if (typeof path === "string" || Buffer.isBuffer(path)) note({ kind, path: resolve(String(path)) });
}

const bindingOf: (name: string) => object = Reflect.get(process, "binding");
const files = bindingOf("fs");
const unseen = (cause: "process" | "native code" | "socket") => () => note({ kind: "unseen", cause });

for (const owner of [files, fs, fs.promises]) {
  // Users extend the classes of `fs`, such as ReadStream, and those open their files through its functions.
  for (const name of Object.keys(owner).filter((name) => owner === files || /^[a-z]/.test(name))) {
    before(owner, name, (path) => notePath(name.startsWith("readdir") ? "listed" : "touched", path));
  }
}
// These walk folders without the calls above.
for (const name of ["readdirRecursive", "cpSyncCopyDir"]) before(files, name, unseen("native code"));
for (const name of ["opendir", "opendirSync"]) before(fs, name, unseen("native code"));
before(fs.promises, "opendir", unseen("native code"));
before(process, "dlopen", unseen("native code"));
before(ChildProcess.prototype, "spawn", unseen("process"));
before(bindingOf("spawn_sync"), "spawn", unseen("process"));
before(Socket.prototype, "connect", unseen("socket"));
syncBuiltinESMExports();

process.on("worker", (worker) => note({ kind: "started", thread: worker.threadId }));
note({ kind: "watched", thread: threadId });
