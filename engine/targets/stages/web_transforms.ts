// Times the `transform` of a web stream. It runs in a microtask of Node's choosing, which cannot be seen from outside.
import { createRequire, syncBuiltinESMExports } from "node:module";
import type { Transformer } from "node:stream/web";
import type { StageClock, Timed } from "./stage_clock.ts";

const HOMES = [globalThis, createRequire(import.meta.url)("node:stream/web")];

type Owner = { stage?: Timed };
type Methods = Transformer & { cancel?(reason: unknown): unknown };

function timedTransformer(own: Methods, owner: Owner, clock: StageClock): Methods {
  return {
    start: own.start?.bind(own),
    flush: own.flush?.bind(own),
    cancel: own.cancel?.bind(own),
    transform(chunk, controller) {
      const result = own.transform?.(chunk, controller);
      if (clock.timing) clock.mark(owner.stage);
      return result;
    },
  };
}

/** It sees the streams that are made from its making until `stop`. */
export class WebTransforms {
  readonly #owners = new WeakMap<object, Owner>();
  readonly #original = TransformStream;

  constructor(clock: StageClock) {
    const watched = new Proxy(this.#original, {
      construct: (original, [own, ...rest], newTarget) => {
        const owner: Owner = {};
        const transformer = typeof own?.transform === "function" ? timedTransformer(own, owner, clock) : own;
        const stream = Reflect.construct(original, [transformer, ...rest], newTarget);
        this.#owners.set(stream, owner);
        return stream;
      },
    });
    this.#install(watched);
  }

  assign(stream: object, stage: Timed): void {
    const owner = this.#owners.get(stream);
    if (owner) owner.stage = stage;
  }

  stop(): void {
    this.#install(this.#original);
  }

  #install(value: unknown): void {
    for (const home of HOMES) home.TransformStream = value;
    syncBuiltinESMExports();
  }
}
