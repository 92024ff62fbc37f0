// Where code leaves what Weir can follow.

/**
 * "methods": any method may be called. "package": so may others' code, which can also keep what it is given.
 * "files": a file may be read. With the others, nothing can be said of what runs.
 */
export type Gap = "methods" | "package" | "files" | keyof typeof WHY_TIMED;

export const WHY_TIMED = {
  command: "it is a command",
  program: "it can start a process or a thread, or load an add-on",
  socket: "it can use a socket",
  eval: "it can evaluate text as code",
  module: "it can load a module that Weir cannot name beforehand",
  data: "it can read files, and one has changed",
  look: "Weir could not follow a brief run of it",
};

const BUILTINS: [RegExp, Gap][] = [
  [/^(fs|sqlite|module)\b/, "files"],
  [/^(child_process|cluster|worker_threads|wasi)$/, "program"],
  [/^(net|tls|https?|http2|dgram)$/, "socket"],
  [/^(vm|repl)$/, "eval"],
  [/^(stream|events|util|timers|diagnostics_channel)\b/, "package"],
];

const GLOBALS: [RegExp, Gap][] = [
  [/^process\.loadEnvFile$|^(require|__weirRequire)\.resolve$/, "files"],
  [/^process\.(dlopen|binding|getBuiltinModule)$|^Worker\./, "program"],
  [/^(globalThis\.)?(fetch|WebSocket|EventSource)\b/, "socket"],
  [/^eval\./, "eval"],
  [/^(require|__weirRequire)\.(cache)?$|^module\.require$/, "module"],
  [/^(Function|Proxy|Reflect|\w+Stream)\./, "methods"],
  [/^(set(Interval|Timeout|Immediate)|queueMicrotask|EventTarget)\.|^process\.(on|once|nextTick)$/, "package"],
];

const matching = (table: [RegExp, Gap][], name: string): Gap[] =>
  table.flatMap(([pattern, gap]) => (pattern.test(name) ? [gap] : []));

export function gapOfGlobal(name: string, member = ""): Gap[] {
  return matching(GLOBALS, `${name}.${member}`);
}

export function gapOfBuiltin(request: string, member = ""): Gap[] {
  const name = request.replace("node:", "");
  if (name === "process") return gapOfGlobal(name, member);
  // Such as `http.METHODS`.
  return /^([A-Z_]+|isIP\w*)$/.test(member) ? [] : matching(BUILTINS, name);
}

/** Only the plain ways to declare a benchmark run nothing but what they are given. */
export function gapOfWeir(path: string, member = ""): Gap[] {
  return path.includes("/adapters/") || /^(benchmark|streamBenchmark)$/.test(member) ? [] : ["program"];
}

/** Many packages can use a socket and few do, so that counts only where no call has shown whether they do. */
export function gapsOfPackage(words: string[], wasCalled: boolean): Gap[] {
  const gaps = words.flatMap((word) => (/^(loadEnvFile|type:)/.test(word) ? (["files"] as const) : gapOfBuiltin(word)));
  return gaps.filter((gap) => gap === "files" || gap === "program" || (gap === "socket" && !wasCalled));
}
