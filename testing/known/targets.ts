// Starts the known service as each kind of target.
import { fileURLToPath } from "node:url";
import { startNode } from "../../engine/runtime/process.ts";
import { waitFor } from "../servers.ts";
import type { Truth } from "./service.ts";

export interface KnownTarget {
  /** What names it to `feed` and `capacity`. */
  args: string[];
  stop(): Promise<unknown>;
}

async function overHttp(truth: Truth): Promise<KnownTarget> {
  const server = await startNode(new URL("./http_program.ts", import.meta.url), { args: [JSON.stringify(truth)] });
  const port = Number(await waitFor("the known service", server.outputTail, server));
  return { args: [`http://127.0.0.1:${port}/orders`, "--pid", String(server.process.pid)], stop: () => server.stop(0) };
}

function asModule(name: string): (truth: Truth) => Promise<KnownTarget> {
  const path = fileURLToPath(new URL(name, import.meta.url));
  return async (truth) => ({
    args: [path, ...Object.entries(truth).flatMap((entry) => ["-p", entry.join("=")])],
    stop: async () => {},
  });
}

export const KNOWN_TARGETS = {
  http: overHttp,
  request: asModule("./request_module.ts"),
  ids: asModule("./ids_module.ts"),
};
